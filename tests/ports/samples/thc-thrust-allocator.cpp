#include <THC/THCThrustAllocator.cuh>

char* scratch(void* state) {
  THCThrustAllocator allocator(state);
  return allocator.allocate(64);
}
