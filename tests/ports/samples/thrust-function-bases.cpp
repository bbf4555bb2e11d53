#include <thrust/functional.h>

#include <type_traits>

struct Half : public thrust::unary_function<int, float> {
  result_type operator()(argument_type n) const { return n / 2.0f; }
};

struct Scale : thrust::binary_function<int, char, long> {};

static_assert(std::is_empty_v<Half> && std::is_same_v<decltype(Half()(1)), float>);
static_assert(std::is_same_v<Scale::second_argument_type, char>);
static_assert(std::is_same_v<Scale::result_type, long>);
