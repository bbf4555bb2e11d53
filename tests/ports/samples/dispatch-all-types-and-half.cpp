#include <ATen/Dispatch.h>

size_t size_of(at::ScalarType type) {
  return AT_DISPATCH_ALL_TYPES_AND_HALF(type, "size_of", [&] { return sizeof(scalar_t); });
}

int main() {
  return size_of(at::kHalf) != 2 || size_of(at::kByte) != 1 || size_of(at::kDouble) != 8;
}
