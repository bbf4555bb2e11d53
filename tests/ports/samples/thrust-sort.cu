#include <thrust/copy.h>

void work(int* v) { thrust::sort(v, v + 2); }
