#undef TORCH_API_INCLUDE_EXTENSION_H
#include <torch/torch.h>

int answer() { return 42; }

PYBIND11_MODULE(sample, module) { module.def("answer", &answer); }
