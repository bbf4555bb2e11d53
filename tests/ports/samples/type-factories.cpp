#include <ATen/Context.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>

bool is(const at::Tensor& tensor, at::ScalarType type, at::IntArrayRef sizes) {
  return tensor.scalar_type() == type && tensor.sizes() == sizes;
}

int main() {
  const at::Tensor ones = at::CPU(at::kDouble).ones({2, 3});
  const at::Tensor zeros = at::zeros(at::CPU(at::kLong), {4});
  const at::Tensor like = ones.type().tensor({ones.size(1), 5});
  const at::Tensor bytes = ones.type().toScalarType(at::kByte).tensor();
  if (!is(ones, at::kDouble, {2, 3}) || !is(zeros, at::kLong, {4})) return 1;
  if (!is(like, at::kDouble, {3, 5}) || !is(bytes, at::kByte, {0})) return 2;
  return ones.sum().item<double>() != 6 || zeros.any().item<bool>();
}
