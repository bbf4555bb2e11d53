#include <string>

void clear(char* bytes) { std::memset(bytes, 0, 4); }
