#include <string>

void show(const std::string& text) { std::cout << text; }
