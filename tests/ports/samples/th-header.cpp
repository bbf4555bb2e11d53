#include <TH/TH.h>

void clear(float* values, size_t count) {
  memset(values, 0, count * sizeof(float));
  printf("%g %g %d\n", FLT_MAX, floor(0.5), INT_MAX);
}
