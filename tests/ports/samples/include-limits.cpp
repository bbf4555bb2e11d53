#include <vector>

const std::vector<int> most{std::numeric_limits<int>::max()};
