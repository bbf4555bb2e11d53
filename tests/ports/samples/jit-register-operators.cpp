#include <c10/macros/Macros.h>

#include <cstdint>

int64_t twice(int64_t value) { return 2 * value; }

static auto first = torch::jit::RegisterOperators("sample::first", &twice);
static auto second = torch::jit::RegisterOperators().op("sample::second", &twice);
