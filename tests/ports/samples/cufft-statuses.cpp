#include <cufft.h>

// The values are those of CUDA 12.8.
static_assert(CUFFT_INCOMPLETE_PARAMETER_LIST == 10);
static_assert(CUFFT_PARSE_ERROR == 12);
static_assert(CUFFT_LICENSE_ERROR == 15);
