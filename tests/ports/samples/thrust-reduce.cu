#include <thrust/functional.h>

void work(int* v) { v[0] = thrust::reduce(v, v + 2); }
