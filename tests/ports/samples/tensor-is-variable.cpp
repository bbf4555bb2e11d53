#include <ATen/core/Tensor.h>

struct Term {
  bool is_variable() const { return false; }
};

int main() {
  const at::Tensor tensor;
  const Term term;
  if (term.is_variable()) return 1;
  return !tensor.is_variable();
}
