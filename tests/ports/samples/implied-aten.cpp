#include <ATen/Context.h>

at::Tensor blank(const at::Tensor& like) { return at::zeros_like(like); }
