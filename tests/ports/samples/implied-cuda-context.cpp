#include <ATen/Context.h>

int processors() { return at::cuda::getCurrentDeviceProperties()->multiProcessorCount; }
