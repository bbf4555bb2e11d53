#include <thrust/fill.h>

void work(int* v) {
  thrust::fill(thrust::seq, v, v + 2, 1);
  thrust::fill(thrust::host, v, v + 2, 1);
}
