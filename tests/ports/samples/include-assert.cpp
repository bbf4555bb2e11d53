#include <vector>

void check(const std::vector<int>& all) { assert(!all.empty()); }
