#include <vector>

void show(const std::vector<int>& all) { printf("%zu", all.size()); }
