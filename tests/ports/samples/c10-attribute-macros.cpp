#include <c10/macros/Macros.h>

C10_NORETURN void fail();

AT_CPP14_CONSTEXPR int steps(int from) {
  int count = 0;
  switch (from) {
    case 2:
      ++count;
      C10_FALLTHROUGH;
    case 1:
      ++count;
  }
  return count;
}
static_assert(steps(2) == 2, "");
