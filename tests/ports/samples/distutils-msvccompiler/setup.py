from setuptools import setup

from distutils.msvccompiler import MSVCCompiler

assert MSVCCompiler.compiler_type == "msvc"

setup(name="sample", version="1", py_modules=[])
