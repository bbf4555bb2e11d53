#define NEIGHBOUR(x) __shfl_xor(x, 1)

__global__ void total(float* x) {
  float sum = x[threadIdx.x];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down(sum, step);
  x[threadIdx.x] = __shfl(sum, 0, 32) + __shfl_up(sum, 1) + NEIGHBOUR(sum);
}
