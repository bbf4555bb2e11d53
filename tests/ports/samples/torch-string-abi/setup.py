from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension

# The linker is to report the missing symbol, as the import would.
FROM_PYTHON = ["PyModule_Create2", "PyModule_AddIntConstant"]
STRICT = ["-Wl,--no-undefined", *(f"-Wl,--ignore-unresolved-symbol={name}" for name in FROM_PYTHON)]

setup(
    name="sample",
    version="1",
    ext_modules=[
        CppExtension(
            "sample",
            ["sample.cpp"],
            extra_compile_args=["-D_GLIBCXX_USE_CXX11_ABI=0"],
            extra_link_args=STRICT,
        )
    ],
    cmdclass={"build_ext": BuildExtension},
)
