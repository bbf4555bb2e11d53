#include <numpy/arrayobject.h>

long row_bytes(PyArrayObject* array) {
  return PyArray_DESCR(array)->elsize * PyArray_DIM(array, 1);
}
