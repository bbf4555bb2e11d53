#include <c10/macros/Macros.h>

#include <type_traits>

int main() {
  static_assert(std::is_same<decltype(THCCeilDiv(1L, 512L)), long>::value, "");
  for (int size = 0; size < 200; ++size) {
    int blocks = 0;
    while (blocks * 64 < size) ++blocks;
    if (THCCeilDiv(size, 64) != blocks || THCRoundUp(size, 64) != blocks * 64) return 1;
  }
  return THCCeilDiv((1L << 40) + 1, 512L) != (1L << 31) + 1;
}
