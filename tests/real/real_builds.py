"""What the tests of real builds share."""

from support.command import answer, ids
from support.real import PRIVATE_DEVICES

# Some machines link their own toolkit and cuDNN into /usr/local, where compilers look.
WITHOUT_LOCAL = f"{PRIVATE_DEVICES} --tmpfs /usr/local "
KERNEL = "__global__ void twice(float* x) { x[threadIdx.x] *= 2; }\n"
MODULE = """#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "ext"};
PyMODINIT_FUNC PyInit_ext() { return PyModule_Create(&module); }
"""
SETUP = """from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, {kind}
setup(name="ext", ext_modules=[{kind}("ext", ["{file}"])], cmdclass=dict(build_ext=BuildExtension))
"""


def causes(done):
    assert done.returncode != 0, done.stdout.decode()
    report = answer("explain", "--no-host", stdin=done.stdout)
    return ids(report, "error") or done.stdout.decode()


def write_extension(folder, kind, file, source):
    (folder / file).write_text(source + MODULE)
    (folder / "setup.py").write_text(SETUP.format(kind=kind, file=file))
