# needs: python-3.13
import imp
import pathlib
import sys
import tempfile

with tempfile.TemporaryDirectory() as folder:
    path = pathlib.Path(folder, "version.py")
    path.write_text("number = 3")
    assert imp.load_source("release", str(path)).number == 3
assert sys.modules["release"].number == 3
assert imp.new_module("empty").__name__ == "empty"
assert imp.reload(tempfile) is tempfile
