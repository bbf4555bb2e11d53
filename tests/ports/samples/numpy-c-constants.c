#include <numpy/arrayobject.h>

// The values are those of numpy 1.26.
_Static_assert(PyArray_DOUBLE == 12 && PyArray_FLOAT32 == 11 && PyArray_ULONG == 8, "types");
_Static_assert(NPY_CONTIGUOUS == 1 && NPY_IN_ARRAY == 0x101 && NPY_OWNDATA == 4, "flags");
