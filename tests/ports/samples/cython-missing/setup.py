from Cython.Build import cythonize
from setuptools import setup

setup(name="sample", version="1", ext_modules=cythonize("sample.pyx"))
