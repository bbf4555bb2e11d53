# needs: numpy-1
import os

from numpy.distutils.misc_util import get_numpy_include_dirs
from setuptools import setup

(folder,) = get_numpy_include_dirs()
assert os.path.exists(folder + "/numpy/arrayobject.h")

setup(name="sample", version="1", py_modules=[])
