#include <cub/util_macro.cuh>

static_assert(CUB_MAX(1, 1 + 1) == 2 && CUB_MIN(1, 2.5) == 1);
static_assert(CUB_QUOTIENT_FLOOR(7, 2) == 3 && CUB_QUOTIENT_CEILING(7, 2) == 4);
static_assert(CUB_ROUND_DOWN_NEAREST(7, 1 + 3) == 4 && CUB_ROUND_UP_NEAREST(7, 1 + 3) == 8);
