#include <ATen/Dispatch.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/ones.h>

#define DISPATCH_SIZE(TYPE, NAME) \
  AT_DISPATCH_ALL_TYPES(TYPE, NAME, [&] { return sizeof(scalar_t); })

int main() {
  const at::Tensor shorts = at::ones({1}, at::kShort), doubles = at::ones({1}, at::kDouble);
  const auto& type = doubles.type();
  return DISPATCH_SIZE(shorts.type(), "shorts") != 2 || DISPATCH_SIZE(type, "doubles") != 8;
}
