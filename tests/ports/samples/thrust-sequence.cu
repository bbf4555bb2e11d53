#include <thrust/copy.h>

void work(int* v) { thrust::sequence(v, v + 2); }
