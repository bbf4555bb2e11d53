#include <algorithm>

std::vector<int> zeros(int n) { return std::vector<int>(n); }
