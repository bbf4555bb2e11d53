"""Times `cudamedic build` beside pip, in one run. Usage: builds.py [plain|hard-coded]"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from run import BINARY, FITTING_GPU, REAL, ROOT, Command

TORCH, TOOLKIT = REAL / "pypi-torch-cuda13", REAL / "conda-cuda-13.0"
ARCHITECTURES = {"plain": "", "hard-coded": "75 80 86 90 100 120"}


class Time(NamedTuple):
    wall: float
    processor: float

    def __str__(self) -> str:
        return f"{self.wall:.1f} s, {self.processor:.1f} s of processor"


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: Command) -> Time:
    started, used = time.perf_counter(), processor_seconds()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)
    return Time(time.perf_counter() - started, processor_seconds() - used)


def new_python(prefix: Path) -> Path:
    """An environment of its own, which sees torch's packages and changes none."""
    subprocess.run([TORCH / "bin/python", "-m", "venv", prefix], check=True)
    # Before Python 3.12 it comes with an old setuptools, which would hide torch's.
    subprocess.run([prefix / "bin/pip", "uninstall", "-qq", "--yes", "setuptools"], check=True)
    site = next(prefix.glob("lib/*/site-packages"))
    (site / "torch.pth").write_text(str(next(TORCH.glob("lib/*/site-packages"))))
    return prefix / "bin/python"


def bench_build(name: str, work: Path) -> None:
    os.environ.update(CUDAMEDIC_HOME=str(work / "home"), ARCHITECTURES=ARCHITECTURES[name])
    os.environ["CCACHE_DIR"] = str(work / "ccache")
    source = shutil.copytree(ROOT / "bench/extension", work / "source")
    build: Command = [BINARY, "build", source, "--yes", *FITTING_GPU, "--python"]
    ours = timed([*build, new_python(work / "first")])
    cached = timed([*build, new_python(work / "second")])
    theirs = timed(
        [new_python(work / "pip"), "-m", "pip", "install", "--no-build-isolation", source]
    )
    ratios = f"{theirs.wall / ours.wall:.1f}, {theirs.processor / ours.processor:.1f}"
    print(f"| {name} | {ours} | {theirs} | {ratios} | {cached} |", flush=True)


if __name__ == "__main__":
    # pip gets ninja, every core and the one architecture too.
    os.environ.update(
        CUDA_HOME=str(TOOLKIT),
        PATH=f"{TOOLKIT}/bin:{TORCH}/bin:{os.environ['PATH']}",
        TORCH_CUDA_ARCH_LIST="8.6",
    )
    print("| Architectures | `build` | pip | pip's over ours | From the cache |")
    print("|---|---|---|---|---|")
    for chosen in sys.argv[1:] or ARCHITECTURES:
        with tempfile.TemporaryDirectory() as folder:
            bench_build(chosen, Path(folder))
