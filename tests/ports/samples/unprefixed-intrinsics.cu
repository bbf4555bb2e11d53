__global__ void mix(float* x) {
  x[0] = saturate(int_as_float(mul24(float_as_int(x[1]), 2)));
  x[2] = uint_as_float(umul24(float_as_uint(x[3]), 2));
}
