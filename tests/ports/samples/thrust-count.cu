#include <thrust/copy.h>

void work(int* v) { v[0] = thrust::count(v, v + 2, 0); }
