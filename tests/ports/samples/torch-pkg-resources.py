# needs: torch-1.13
from torch.utils.cpp_extension import CppExtension

assert "c10" in CppExtension("sample", ["sample.cpp"]).libraries
