#include <thrust/copy.h>

int square(const int* v) { return thrust::inner_product(v, v + 2, v, 0); }
