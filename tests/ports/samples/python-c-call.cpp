// needs: python-3.13
#include <Python.h>

PyObject* call(PyObject* function) { return PyEval_CallObject(function, nullptr); }
