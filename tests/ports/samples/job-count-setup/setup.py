import subprocess

from setuptools import setup
from setuptools.command.build_py import build_py


class Make(build_py):
    def run(self):
        subprocess.check_call(["make", "-j997"])
        super().run()


setup(name="sample", version="1", py_modules=["sample"], cmdclass={"build_py": Make})
