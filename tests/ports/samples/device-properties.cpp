#include <cuda_runtime_api.h>

#include <cassert>

// Stand-ins for a runtime with two devices.
cudaError_t cudaGetDeviceCount(int* count) {
  *count = 2;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {};
  properties->uuid.bytes[15] = device;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  *value = 1000 * device + attribute;
  return cudaSuccess;
}

int main() {
  struct {
    cudaDeviceProp all[2];
  } machine;
  cudaGetDeviceProperties(&machine.all[0], 0);
  cudaGetDeviceProperties(&machine.all[1], 1);
  const cudaDeviceProp* second = &machine.all[1];
  assert(machine.all[0].clockRate == cudaDevAttrClockRate);
  assert(machine.all[1].memoryClockRate == 1000 + cudaDevAttrMemoryClockRate);
  assert(second->computeMode == 1000 + cudaDevAttrComputeMode);
  assert(second->deviceOverlap == 1000 + cudaDevAttrGpuOverlap);
  assert(second->kernelExecTimeoutEnabled == 1000 + cudaDevAttrKernelExecTimeout);
  assert(second->maxTexture1DLinear == 1000 + cudaDevAttrMaxTexture1DLinearWidth);
  assert(second->singleToDoublePrecisionPerfRatio == 1087);
}
