#include <string>

void order(std::string& text) { std::sort(text.begin(), text.end()); }
