__global__ void reset(float* nearest) { *nearest = FLT_MAX; }
