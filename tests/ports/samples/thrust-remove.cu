#include <thrust/copy.h>

void work(int* v) { thrust::remove(v, v + 2, 0); }
