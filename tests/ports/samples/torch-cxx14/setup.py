# needs: torch-1.13
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension

setup(
    name="sample",
    version="1",
    ext_modules=[CppExtension("sample", ["sample.cpp"], extra_compile_args=["-std=c++11"])],
    cmdclass={"build_ext": BuildExtension},
)
