#include <c10/macros/Macros.h>

#include <cstddef>

void scratch(void* state, size_t count) {
  auto* first = static_cast<float*>(THCudaMalloc(state, count * sizeof(float)));
  THCudaFree(state, first);

  int* second;
  THCudaCheck(THCudaMalloc(state, (void**)&second, count * sizeof(int)));
  THCudaCheck(THCudaFree(state, second));
}
