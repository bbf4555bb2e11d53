#include <array>

void refuse() { throw std::runtime_error("no"); }
