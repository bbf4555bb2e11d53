"""Times `cudamedic setup` beside a bare `uv pip install` of the same packages, from PyPI."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from run import BINARY, CACHES, FITTING_GPU, Command, measure

REQUIREMENTS = "torch==2.4.1\ntorchvision\ntransformers==4.45.2\nmatplotlib\nscipy\ntqdm\n"
SETUP: Command = [BINARY, "setup", "--yes", "--json", "--source", "pypi", *FITTING_GPU]
ROUNDS = 3


def time_setup(project: Path) -> tuple[float, list[str]]:
    """The time until its checks begin, and the packages that it installs."""
    started, seconds = time.perf_counter(), 0.0
    command = [*SETUP, "--python", sys.executable, project]
    with tempfile.TemporaryFile() as answer:
        with subprocess.Popen(command, stdout=answer, stderr=subprocess.PIPE, text=True) as run:
            for line in run.stderr or []:
                if line.startswith("Checking") and not seconds:
                    seconds = time.perf_counter() - started
        answer.seek(0)
        result = json.load(answer)
    if run.returncode != 0 or not seconds:
        sys.exit(f"setup failed: {result}")
    return seconds, [f"{name}=={version}" for name, version in result["packages"].items()]


def time_uv(environment: Path, pins: list[str]) -> float:
    subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, environment], check=True)
    started = time.perf_counter()
    subprocess.run(["uv", "pip", "install", "--quiet", "--python", environment, *pins], check=True)
    return time.perf_counter() - started


def one_round(work: Path) -> dict[str, tuple[float, float]]:
    project, cache = work / "project", work / "cache"
    os.environ.update(CUDAMEDIC_HOME=str(work / "home"), UV_CACHE_DIR=str(cache))
    project.mkdir()
    (project / "requirements.txt").write_text(REQUIREMENTS)
    (project / "train.py").write_text("import torch\n")
    cold, pins = time_setup(project)
    again = measure([*SETUP, "--python", sys.executable, project], 5).seconds
    shutil.rmtree(project / ".venv")
    warm, _ = time_setup(project)
    warm_peer = time_uv(work / "warm", pins)
    check: Command = ["uv", "pip", "install", "--python", work / "warm", *pins]
    again_peer = measure(check, 5).seconds
    for folder in (project, work / "warm", cache):
        shutil.rmtree(folder)
    return {
        "Empty caches": (cold, time_uv(work / "cold", pins)),
        "All in uv's cache": (warm, warm_peer),
        "Nothing to do": (again, again_peer),
    }


if __name__ == "__main__":
    os.environ["PATH"] = f"{CACHES}/cudamedic-test/bin:{os.environ['PATH']}"
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as temporary:
            rounds.append(one_round(Path(temporary)))
        print(rounds[-1], file=sys.stderr)
    print("| Start | `setup` | `uv pip install` | Ratio |\n|---|---|---|---|")
    for start in rounds[0]:
        ours, theirs = (statistics.median(row[start][side] for row in rounds) for side in (0, 1))
        print(f"| {start} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.2f} |")
