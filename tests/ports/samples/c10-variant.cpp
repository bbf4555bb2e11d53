#include <c10/util/variant.h>

int main() {
  const c10::variant<int, double> value = 0.5;
  return c10::holds_alternative<int>(value) || c10::get<double>(value) != 0.5;
}
