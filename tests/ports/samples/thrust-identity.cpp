#include <thrust/functional.h>

static_assert(thrust::identity<int>()(2.5) == 2);
static_assert(thrust::identity<bool>()(7) == 1);
static_assert(thrust::identity<>()(2.5) == 2.5);
