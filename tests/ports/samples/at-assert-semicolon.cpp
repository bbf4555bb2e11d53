#include <c10/util/Exception.h>

int area(int width, int height) {
  AT_ASSERTM(width > 0, "no width")
  AT_ASSERTM(height > 0, "no height")
  AT_ASSERT(width < 1000)
  return width * height;
}
