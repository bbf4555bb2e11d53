#include <thrust/system/cuda/experimental/pinned_allocator.h>

#include <cassert>
#include <cstdlib>

// Stand-ins for the runtime.
void* locked;

cudaError_t cudaMallocHost(void** memory, size_t bytes) {
  *memory = locked = std::malloc(bytes);
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* memory) {
  assert(memory == locked);
  std::free(memory);
  locked = nullptr;
  return cudaSuccess;
}

int main() {
  {
    thrust::host_vector<int, thrust::cuda::experimental::pinned_allocator<int>> all(3, 7);
    const int* first = all.data();
    assert(first == locked && first[2] == 7);
  }
  assert(locked == nullptr);
}
