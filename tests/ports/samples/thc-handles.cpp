#include <c10/macros/Macros.h>
#include <cublas_v2.h>
#include <cusparse.h>

int handles(void* state, cublasHandle_t* dense, cusparseHandle_t* sparse) {
  *dense = THCState_getCurrentBlasHandle(state);
  *sparse = THCState_getCurrentSparseHandle(state);
  return THCState_getCurrentDeviceProperties(state)->major +
         THCState_getDeviceProperties(state, 0)->minor;
}
