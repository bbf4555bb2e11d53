template <class T>
__global__ void twice(T* x);

void launch(float* x) { twice<<<1, 1>>>(x); }
