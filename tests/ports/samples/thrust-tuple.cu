#include <thrust/pair.h>

int second() { return thrust::get<1>(thrust::make_tuple(1, 2, 3)); }
