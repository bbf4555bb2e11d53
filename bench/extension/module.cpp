#include <torch/extension.h>

torch::Tensor scaled(const torch::Tensor& values, double factor);

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("scaled", &scaled); }
