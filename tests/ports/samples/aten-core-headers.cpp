#include <ATen/Allocator.h>
#include <ATen/Error.h>
#include <ATen/Half.h>

at::DataPtr halves(at::Allocator* allocator, size_t count) {
  AT_ASSERT(count > 0);
  return allocator->allocate(count * sizeof(at::Half));
}
