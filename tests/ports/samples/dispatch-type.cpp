#include <ATen/Dispatch.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/ones.h>

#define DISPATCH_SIZE(TYPE, NAME) \
  AT_DISPATCH_ALL_TYPES(TYPE, NAME, [&] { return sizeof(scalar_t); })

int main() {
  const at::Tensor shorts = at::ones({1}, at::kShort), floats = at::ones({1}, at::kFloat);
  const at::Scalar alpha = 0.5;
  const auto& held = floats.type();
  const size_t direct =
      AT_DISPATCH_FLOATING_TYPES(floats.type(), "direct", [&] { return sizeof(scalar_t); });
  if (direct != 4 || DISPATCH_SIZE(held, "held") != 4) return 1;
  return DISPATCH_SIZE(shorts.type(), "shorts") != 2 || DISPATCH_SIZE(alpha.type(), "scalar") != 8;
}
