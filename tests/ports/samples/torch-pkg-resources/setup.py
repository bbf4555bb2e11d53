# needs: torch-1.13
from setuptools import setup
from torch.utils.cpp_extension import CppExtension

assert "c10" in CppExtension("sample", ["sample.cpp"]).libraries
setup(name="sample", version="1", py_modules=[])
