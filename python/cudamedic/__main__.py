"""`python -m cudamedic` is the cudamedic program, with this interpreter as its default Python."""

import os
import signal
import sys

from . import program

if __name__ == "__main__":
    os.environ["CUDAMEDIC_PYTHON"] = sys.executable
    # Python ignores these, and a command under `run` would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(program(), ["cudamedic", *sys.argv[1:]])
