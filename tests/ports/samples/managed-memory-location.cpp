#include <cuda_runtime_api.h>

#include <cassert>

// Stand-ins for the runtime, which keep what they were asked. The port leaves alone a file that
// knows of locations, so their type is taken from a field.
using Location = decltype(cudaMemPoolProps::location);
enum { kDevice = 1, kHost = 2 };
Location asked;
cudaStream_t asked_stream;

cudaError_t cudaMemPrefetchAsync(const void*, size_t bytes, Location where, unsigned flags,
                                 cudaStream_t stream) {
  assert(bytes == 8 && flags == 0);
  asked = where;
  asked_stream = stream;
  return cudaSuccess;
}

cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise advice, Location where) {
  assert(advice == cudaMemAdviseSetAccessedBy);
  asked = where;
  return cudaErrorInvalidValue;
}

int main() {
  double memory;
  cudaMemPrefetchAsync(&memory, 8, 2, cudaStreamPerThread);
  assert(int(asked.type) == kDevice && asked.id == 2);
  assert(asked_stream == cudaStreamPerThread);
  cudaMemPrefetchAsync(&memory, 8, cudaCpuDeviceId);
  assert(int(asked.type) == kHost && asked_stream == nullptr);
  assert(cudaMemAdvise(&memory, 8, cudaMemAdviseSetAccessedBy, 1) == cudaErrorInvalidValue);
  assert(int(asked.type) == kDevice && asked.id == 1);
}
