#if defined(__CUDACC_VER__) && __CUDACC_VER__ >= 80000
static_assert(__CUDACC_VER__ / 10000 == __CUDACC_VER_MAJOR__);
#else
#error "too old"
#endif
