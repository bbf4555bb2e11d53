#include <cassert>
#include <cub/iterator/constant_input_iterator.cuh>
#include <cub/iterator/counting_input_iterator.cuh>
#include <cub/iterator/discard_output_iterator.cuh>
#include <cub/iterator/transform_input_iterator.cuh>

struct Half {
  __host__ __device__ double operator()(int n) const { return n / 2.0; }
};

int main() {
  cub::CountingInputIterator<int> from_four(4);
  // The first argument is the type of the values, whatever the function returns.
  cub::TransformInputIterator<int, Half, decltype(from_four)> halves(from_four, Half());
  assert(from_four[3] == 7 && halves[3] == 3 && *(halves + 4) == 4);
  assert(cub::ConstantInputIterator<float>(1.5f)[9] == 1.5f);
  *cub::DiscardOutputIterator<>() = 1;
}
