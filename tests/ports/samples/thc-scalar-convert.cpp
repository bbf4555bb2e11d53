#include <c10/macros/Macros.h>

int main() {
  // The argument is converted to the first type on the way in.
  const double rounded = ScalarConvert<float, double>::to(0.1);
  const int truncated = ScalarConvert<double, int>::to(-2.75);
  return rounded != double{0.1f} || truncated != -2;
}
