// needs: gcc-14
#include <string>

uint32_t length(const std::string& text) { return text.size(); }
