#include <cfloat>
#include <cub/util_type.cuh>

static_assert(cub::FpLimits<float>::Max() == FLT_MAX);
static_assert(cub::FpLimits<double>::Lowest() == -DBL_MAX);
