"""A real Python and a real C compiler, with a script in the place of nvcc."""

import json
import subprocess
import sys

from support import releases
from support.elf import fatbin
from support.mirror import Link

# It compiles a .cu file as C, with a fatbin for each architecture that it is asked for, and
# notes each call.
NVCC = """#!/bin/sh
# Cuda compilation tools, release {0}, V{0}.89
echo "$*" >> ~/nvcc-calls
named=
for word; do
  shift
  case $word in
    -gencode=*) named="$named ${{word##*_}}" ;;
    --threads=*) ;;
    *) set -- "$@" "$word" ;;
  esac
done
for sm in ${{ONLY_ARCH:-${{named:-$CUDAARCHS}}}}; do
  set -- -include "$CUDA_HOME/include/sm_$sm.h" "$@"
done
exec cc -x c -fPIC -DSM="$sm" $NVCC_APPEND_FLAGS "$@"
"""
SETUP = """
import os, subprocess
from setuptools import Extension, setup

objects = []
if not os.environ.get("NO_CUDA"):
    if not os.path.exists("kernel.o"):
        subprocess.run(["nvcc", "-c", "kernel.cu", "-o", "kernel.o"], check=True)
    objects = ["kernel.o"]
setup(name="{name}", version="{version}", packages=["fused"],
      ext_modules=[Extension("fused._C", ["module.c"], extra_objects=objects)])
"""
MODULE = """#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_C"};
PyMODINIT_FUNC PyInit__C() { return PyModule_Create(&module); }
"""


def project(version="1.0", name="fused", **changes):
    files = {"setup.py": SETUP.format(name=name, version=version), "module.c": MODULE}
    files |= {"kernel.cu": "int kernel;\n", "fused/__init__.py": f"print('{version}')\n"}
    return files | changes


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if isinstance(content, Link):
            path.symlink_to(content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            path.chmod(0o755)
    return folder


class Workshop:
    def __init__(self, user, venv="venv"):
        self.user, self.env, self.work = user, user.env, user.work
        self.python = user.home / venv / "bin/python"
        create = [sys.executable, "-m", "venv", "--system-site-packages", "--without-pip"]
        subprocess.run([*create, user.home / venv], check=True)
        self.env["PATH"] = f"{self.python.parent}:{self.env['PATH']}"
        self.env |= {"PIP_INDEX_URL": f"{user.mirror.url}/simple", "PIP_CONFIG_FILE": "/dev/null"}
        # Each maker's host is a folder of the mirror.
        user.replace_data("wheels", lambda text: text.replace("https://", f"{user.mirror.url}/"))
        self.toolkit("12.4")

    def toolkit(self, version):
        files = {"bin/nvcc": NVCC.format(version)}
        for component in ("cuda_cudart", "libcublas"):
            files |= releases.toolkit(version)[component]
        for sm in (61, 75, 90):
            code = ",".join(map(str, fatbin([f"sm_{sm}"])))
            files[f"include/sm_{sm}.h"] = (
                f'__asm__(".section .nv_fatbin, \\"a\\"; .byte {code}; .text");\n'
            )
        self.env["CUDA_HOME"] = str(write_files(self.user.home / f"cuda-{version}", files))

    @property
    def site(self):
        return next(self.python.parent.parent.glob("lib/*/site-packages"))

    def source(self, files=None, name="source"):
        return write_files(self.work / name, files or project())

    def build(self, *arguments, status=0):
        gpu = () if "--gpu" in arguments else ("--gpu", "sm_75")
        return self.user.run("build", "--yes", *gpu, *arguments, statuses=(status,))

    def ask(self, *arguments, status=0):
        return json.loads(self.build("--json", *arguments, status=status).stdout)

    def nvcc_calls(self):
        return (self.user.home / "nvcc-calls").read_text().splitlines()

    def imported(self, module="fused._C"):
        """What importing it prints; None when that fails."""
        done = subprocess.run(
            [self.python, "-B", "-c", f"import {module}"], capture_output=True, text=True
        )
        return done.stdout.strip() if done.returncode == 0 else None
