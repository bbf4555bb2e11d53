#include <thrust/copy.h>

void work(int* v) { thrust::unique(v, v + 2); }
