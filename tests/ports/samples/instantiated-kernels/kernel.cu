template <class T>
__global__ void twice(T* x) {
  *x *= 2;
}

template __global__ void twice<float>(float*);
