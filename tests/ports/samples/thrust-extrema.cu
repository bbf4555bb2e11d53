#include <thrust/copy.h>

void work(int* v) { v[0] = *thrust::max_element(v, v + 2); }
