#include <ATen/Context.h>
#include <ATen/Dispatch.h>

size_t size_of(const at::DeprecatedTypeProperties& type) {
  return AT_DISPATCH_FLOATING_TYPES(type, "size_of", [&] { return sizeof(scalar_t); });
}

int main() { return size_of(at::CPU(at::kFloat)) != 4 || size_of(at::CPU(at::kDouble)) != 8; }
