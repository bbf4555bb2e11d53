#include <cublas_v2.h>

const cudaDataType type = CUBLAS_DATA_HALF;
