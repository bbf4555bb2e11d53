#include <thrust/functional.h>

int size() { return thrust::device_vector<int>().size(); }
