#include <ATen/cudnn/Exceptions.h>

void finish() { AT_CUDA_CHECK(cudaGetLastError()); }
