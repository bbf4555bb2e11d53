#include <thrust/pair.h>

__global__ void swap(thrust::pair<int, int>* pair) { *pair = {pair->second, pair->first}; }
