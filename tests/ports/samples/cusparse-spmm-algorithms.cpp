#include <cusparse.h>

// The values are those of CUDA 11.8.
static_assert(CUSPARSE_MM_ALG_DEFAULT == 0 && CUSPARSE_CSRMM_ALG1 == 4);
static_assert(CUSPARSE_COOMM_ALG1 == 1 && CUSPARSE_COOMM_ALG2 == 2 && CUSPARSE_COOMM_ALG3 == 3);
