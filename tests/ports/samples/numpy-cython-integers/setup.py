import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

module = Extension("sample", ["sample.pyx"], [numpy.get_include()], extra_compile_args=["-O0"])

setup(name="sample", version="1", ext_modules=cythonize([module]))
