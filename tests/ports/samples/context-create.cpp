#include <cuda.h>

CUresult start(CUcontext* context, const CUdevice* devices) {
  return cuCtxCreate(context, CU_CTX_MAP_HOST, devices[0]);
}
