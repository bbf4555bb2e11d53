from pkg_resources import packaging
from setuptools import setup

assert packaging.version.parse("1.10") > packaging.version.parse("1.9")

setup(name="sample", version="1", py_modules=[])
