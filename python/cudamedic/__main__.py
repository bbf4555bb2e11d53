"""`python -m cudamedic` is the cudamedic program, with this interpreter as its default Python."""

import os
import sys

from . import program

if __name__ == "__main__":
    os.environ["CUDAMEDIC_PYTHON"] = sys.executable
    os.execv(program(), ["cudamedic", *sys.argv[1:]])
