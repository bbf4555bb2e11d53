#include <assert.h>
#include <math.h>

inline float lerp(float a, float b, float t) { return a + t * (b - a); }

int main() {
  // std::lerp is exact at t = 1, and this formula is not.
  assert(lerp(1e10f, 1.0f, 1.0f) == 0);
  assert(std::lerp(1e10f, 1.0f, 1.0f) == 1);
}
