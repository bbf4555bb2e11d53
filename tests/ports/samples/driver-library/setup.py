from setuptools import Extension, setup

module = Extension("sample", ["sample.c"], libraries=["cuda"])

setup(name="sample", version="1", ext_modules=[module])
