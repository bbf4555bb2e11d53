#include <ATen/ATen.h>
#include <Python.h>

static long answer() { return at::ones({2, 3}).numel(); }

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "sample", nullptr, -1};

PyMODINIT_FUNC PyInit_sample() {
  PyObject* module = PyModule_Create(&definition);
  PyModule_AddIntConstant(module, "answer", answer());
  return module;
}
