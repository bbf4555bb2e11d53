#include <c10/util/Half.h>

#include <cfloat>
#include <climits>

template <class T>
__global__ void step(T* x) {
  using N = THCNumerics<T>;
  if (N::gt(*x, N::min())) *x = N::add(N::exp(*x), N::pow(N::abs(*x), *x));
}
template __global__ void step(float*);
template __global__ void step(c10::Half*);

int main() {
  using Float = THCNumerics<float>;
  if (Float::min() != -FLT_MAX || THCNumerics<int>::min() != INT_MIN ||
      THCNumerics<c10::Half>::max() != 65504)
    return 1;
  if (!Float::isinf(Float::lower_bound()) || Float::isinf(FLT_MAX) || Float::isinf(NAN) ||
      !Float::isnan(NAN))
    return 2;
  if (Float::exp(0.3f) != expf(0.3f) || THCNumerics<double>::sqrt(2) != sqrt(2.0)) return 3;
  return THCNumerics<int>::div(7, 2) != 3 || THCNumerics<c10::Half>::add(2048, 1) != 2048;
}
