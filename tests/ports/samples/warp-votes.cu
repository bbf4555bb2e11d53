__global__ void vote(unsigned* x) {
  const bool is_set = x[threadIdx.x] != 0;
  x[threadIdx.x] = __ballot(is_set) + __any(is_set) + __all(is_set);
}
