#include <cuda_runtime_api.h>

int version = CUDART_VERSION;
