"""The real components that tests/real/components.sh installs."""

import os
import subprocess
from pathlib import Path

CACHES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("CUDAMEDIC_REAL_CACHE") or CACHES / "cudamedic-real")
SYSTEM_PATH = "/usr/bin:/bin"
FITTING_GPU = ("--gpu", "sm_86", "--driver", "580.95.05")
# A real libcuda makes device files when root calls it.
PRIVATE_DEVICES = "bwrap --bind / / --dev /dev"


def component(name):
    assert (CACHE / f"{name}.done").exists(), "run tests/real/components.sh first"
    return CACHE / name


def site_of(name):
    return next(component(name).glob("lib/python3.*/site-packages")).resolve()


def shell(script, folder, **variables):
    """Runs `script` with only these variables. `stdout` holds both of its outputs."""
    env = {"PATH": SYSTEM_PATH, "HOME": folder, "LC_ALL": "C.UTF-8", **variables}
    done = subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        env={name: str(value) for name, value in env.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    done.env = {name: str(value) for name, value in env.items()}
    return done
