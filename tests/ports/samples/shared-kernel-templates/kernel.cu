template <class T>
__global__ void twice(T* x) {
  *x *= 2;
}

void launch_beside_it(float* x) { twice<<<1, 1>>>(x); }
