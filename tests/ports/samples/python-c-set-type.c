#include <Python.h>

int prepare(PyTypeObject* type, PyObject* list) {
  Py_TYPE(type) = &PyType_Type;
  Py_SIZE(list) = Py_SIZE(list) - 1;
  return Py_SIZE(list) == 0;
}
