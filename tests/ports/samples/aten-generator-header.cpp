#include <ATen/CUDAGeneratorImpl.h>

uint64_t seed(const at::CUDAGeneratorImpl& generator) { return generator.current_seed(); }
