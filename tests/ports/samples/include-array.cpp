#include <tuple>

int first() {
  std::array<int, 2> both = {1, 2};
  return both[0];
}
