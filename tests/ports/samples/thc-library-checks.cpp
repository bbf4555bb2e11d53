#include <c10/macros/Macros.h>
#include <cublas_v2.h>
#include <cusparse.h>

void create(cublasHandle_t* dense, cusparseHandle_t* sparse) {
  THCublasCheck(cublasCreate(dense));
  THCusparseCheck(cusparseCreate(sparse));
}
