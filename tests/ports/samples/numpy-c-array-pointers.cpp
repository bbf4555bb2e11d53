#include <numpy/arrayobject.h>

double last(PyObject* array) {
  return static_cast<double*>(PyArray_DATA(array))[PyArray_DIM(array, 0) - 1];
}
