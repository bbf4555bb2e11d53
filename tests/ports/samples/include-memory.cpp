#include <vector>

std::vector<std::unique_ptr<int>> all;
