#include <cub/thread/thread_operators.cuh>

static_assert(cub::Sum()(1, 0.5) == 1.5 && cub::Difference()(1, 3) == -2);
static_assert(::cub::Division()(7, 2) == 3);
static_assert(cub::Equality()(1, 1.0) && cub::Inequality()(1, 1.5));
