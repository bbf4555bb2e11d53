#include <Python.h>
#include <c10/core/Device.h>

static long answer() { return c10::Device(std::string("cuda:3")).index(); }

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "sample", nullptr, -1};

PyMODINIT_FUNC PyInit_sample() {
  PyObject* module = PyModule_Create(&definition);
  PyModule_AddIntConstant(module, "answer", answer());
  return module;
}
