#include <ATen/Dispatch.h>

#include <cstdint>

#define SWITCH(TYPE, NAME, ...)                                              \
  [&]() -> size_t {                                                          \
    switch (TYPE) {                                                          \
      AT_PRIVATE_CASE_TYPE(at::ScalarType::Short, int16_t, __VA_ARGS__)      \
      AT_PRIVATE_CASE_TYPE(NAME, at::ScalarType::Long, int64_t, __VA_ARGS__) \
      default:                                                               \
        return 0;                                                            \
    }                                                                        \
  }()

size_t size_of(at::ScalarType type) {
  return SWITCH(type, "size_of", [&] { return sizeof(scalar_t); });
}

int main() {
  return size_of(at::kShort) != 2 || size_of(at::kLong) != 8 || size_of(at::kFloat) != 0;
}
