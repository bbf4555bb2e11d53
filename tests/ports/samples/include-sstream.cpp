#include <iostream>

void show() {
  std::stringstream text;
  std::cout << text.str();
}
