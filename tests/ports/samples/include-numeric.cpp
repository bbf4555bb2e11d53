#include <algorithm>

int total(const int* v) { return std::accumulate(v, v + 2, 0); }
