#include <ATen/Type.h>

bool is_float(const at::Type& type) { return type.scalarType() == at::kFloat; }
