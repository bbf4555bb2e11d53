#include <texture_fetch_functions.h>

__global__ void fetch(float* x, cudaTextureObject_t from) { *x = tex1Dfetch<float>(from, 0); }
