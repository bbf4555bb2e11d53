from setuptools import Extension, setup

module = Extension("sample", ["sample.c", "read.c", "write.c"])

setup(name="sample", version="1", ext_modules=[module])
