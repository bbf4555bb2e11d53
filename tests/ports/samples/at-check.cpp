#include <c10/util/Exception.h>

#define CHECK_POSITIVE(x) AT_CHECK(x > 0, #x, " must be positive")

int main() {
  CHECK_POSITIVE(1);
  try {
    CHECK_POSITIVE(0);
  } catch (const c10::Error&) {
    return 0;
  }
  return 1;
}
