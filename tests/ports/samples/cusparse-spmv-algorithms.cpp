#include <cusparse.h>

// The values are those of CUDA 11.8.
static_assert(CUSPARSE_MV_ALG_DEFAULT == 0 && CUSPARSE_COOMV_ALG == 1);
static_assert(CUSPARSE_CSRMV_ALG1 == 2 && CUSPARSE_CSRMV_ALG2 == 3);
