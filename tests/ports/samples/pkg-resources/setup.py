from pkg_resources import parse_version
from setuptools import setup

assert parse_version("1.10") > parse_version("1.9")

setup(name="sample", version="1", py_modules=[])
