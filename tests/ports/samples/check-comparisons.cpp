#include <c10/util/Logging.h>

int area(const int* sizes, int rank) {
  CHECK_NOTNULL(sizes);
  CHECK_EQ(rank, 2) << "a matrix has two sizes";
  DCHECK_GT(sizes[0], 0);
  return sizes[0] * sizes[1];
}

int main() {
  const int sizes[] = {2, 3};
  return area(sizes, 2) != 6;
}
