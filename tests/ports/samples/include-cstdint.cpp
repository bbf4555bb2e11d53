// needs: gcc-14
#include <string>

std::uintptr_t address(const std::string& text) { return reinterpret_cast<std::uintptr_t>(&text); }
