#include <c10/macros/Macros.h>
#include <cuda_runtime.h>

void wait(void* state, int device) {
  cudaStreamSynchronize(THCState_getCurrentStream(state));
  cudaStreamSynchronize(THCState_getCurrentStreamOnDevice(state, device));
}
