// The runtime API implemented on the driver API, so that no libcudart is needed. The libraries use
// the same primary context.
#pragma once

#include <cstring>

#include "cuda.h"

constexpr int cudaMemcpyHostToDevice = 1;
constexpr int cudaMemcpyDeviceToHost = 2;

inline const char* cudaGetErrorName(CUresult status) {
  const char* name = nullptr;
  cuGetErrorName(status, &name);
  return name == nullptr ? "no name" : name;
}

inline CUresult cudaGetDeviceCount(int* count) {
  const CUresult status = cuInit(0);
  return status != 0 ? status : cuDeviceGetCount(count);
}

inline CUresult cudaSetDevice(int index) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  CUresult status = cuDeviceGet(&device, index);
  if (status == 0) status = cuDevicePrimaryCtxRetain(&context, device);
  return status != 0 ? status : cuCtxSetCurrent(context);
}

inline CUresult cudaMalloc(void** memory, std::size_t size) {
  CUdeviceptr address = 0;
  const CUresult status = cuMemAlloc(&address, size);
  std::memcpy(static_cast<void*>(memory), &address, sizeof address);
  return status;
}

inline CUresult cudaMemcpy(void* to, const void* from, std::size_t size, int direction) {
  return direction == cudaMemcpyHostToDevice
             ? cuMemcpyHtoD(reinterpret_cast<CUdeviceptr>(to), from, size)
             : cuMemcpyDtoH(to, reinterpret_cast<CUdeviceptr>(from), size);
}

inline CUresult cudaFree(void* memory) noexcept {
  try {
    return cuMemFree(reinterpret_cast<CUdeviceptr>(memory));
  } catch (const std::exception&) {
    return 1;
  }
}

inline CUresult cudaDeviceSynchronize() { return cuCtxSynchronize(); }
