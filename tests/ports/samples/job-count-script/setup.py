import subprocess

from setuptools import setup
from setuptools.command.build_py import build_py


class Script(build_py):
    def run(self):
        subprocess.check_call(["env", "MAX_JOBS=997", "sh", "compile.sh"])
        super().run()


setup(name="sample", version="1", py_modules=["sample"], cmdclass={"build_py": Script})
