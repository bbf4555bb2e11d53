import subprocess

from setuptools import Extension, setup

subprocess.check_call(["/usr/local/cuda-9.0/bin/nvcc", "--version"])
module = Extension("sample", ["sample.c"], extra_compile_args=["-I/usr/local/cuda-9.0/include"])

setup(name="sample", version="1", ext_modules=[module])
