#include <array>

std::string name(int n) { return std::to_string(n); }
