"""A torch extension of the usual shape, for timing builds. ARCHITECTURES is its fixed list."""

import os

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

flags = ["-O3"]
for number in os.environ.get("ARCHITECTURES", "").split():
    flags += ["-gencode", f"arch=compute_{number},code=sm_{number}"]
if len(flags) > 1:
    flags += ["--threads", "4"]

setup(
    name="scaling",
    version="1",
    ext_modules=[
        CUDAExtension("scaling", ["module.cpp", "kernel.cu"], extra_compile_args={"nvcc": flags})
    ],
    cmdclass={"build_ext": BuildExtension},
)
