#include <cuda_runtime_api.h>

#include <cassert>

int main() {
  cudaPointerAttributes attributes = {};
  attributes.type = cudaMemoryTypeDevice;
  assert(!attributes.isManaged);
  attributes.type = cudaMemoryTypeManaged;
  const cudaPointerAttributes* same = &attributes;
  assert(same->isManaged);
}
