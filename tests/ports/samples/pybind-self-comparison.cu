// needs: cuda-11.8, torch-1.13
#include <pybind11/operators.h>

struct Key {
  bool operator==(const Key&) const { return true; }
};

PYBIND11_MODULE(sample, module) {
  pybind11::class_<Key>(module, "Key").def(pybind11::self == pybind11::self);
}
