#include <cublas_v2.h>

int create(cublasHandle_t* handle) { return cublasCreate(handle); }
