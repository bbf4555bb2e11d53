#include <thrust/copy.h>

void work(int* v) { thrust::host_vector<int> copy(v, v + 2); }
