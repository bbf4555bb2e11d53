"""Imports the modules that its arguments name, in their order."""

import importlib
import os
import sys

from checking import run


def load() -> str:
    names = [name for name in sys.argv[1:] if name != "--no-gpu"]
    # An extension may have the name of one of the checks' own modules.
    own = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != own]
    for name in names:
        importlib.import_module(name)
    return "imports " + (", ".join(names) or "nothing, as it has no module")


if __name__ == "__main__":
    run(load, list, str)
