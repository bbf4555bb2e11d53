#include <algorithm>

int at_most(long n) { return std::min<long>(n, INT_MAX); }
