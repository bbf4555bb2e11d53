#ifndef _OPENMP
#error the host compiler did not get -fopenmp
#endif

__global__ void fill(float* values) { values[threadIdx.x] = 1; }
