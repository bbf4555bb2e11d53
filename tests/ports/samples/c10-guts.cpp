#include <c10/util/C++17.h>

int main() {
  const auto value = c10::guts::make_unique<c10::guts::decay_t<const int&>>(42);
  return c10::guts::to_string(*value) != "42";
}
