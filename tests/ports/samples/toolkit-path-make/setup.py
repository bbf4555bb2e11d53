import subprocess

from setuptools import setup

subprocess.check_call(["make"])

setup(name="sample", version="1", py_modules=[])
