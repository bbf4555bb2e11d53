import subprocess

from setuptools import Extension, setup

subprocess.check_call(["/usr/local/cuda-9.0/bin/nvcc", "--version"])
advice = "export CUDA_HOME='/usr/local/cuda'"
assert len(advice) == 34
same = ["/usr/local/cuda-9.0", "/usr/local/cuda-9.1", "/usr/local/cuda"]
assert len(set(same)) == 1
module = Extension("sample", ["sample.c"], extra_compile_args=["-I/usr/local/cuda-9.0/include"])

setup(name="sample", version="1", ext_modules=[module])
