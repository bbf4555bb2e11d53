"""What a bare `cudamedic` suggests for the working folder."""

import os
import subprocess
import sys

import pytest

from support.workshop import write_files

FAILURE = "nvcc fatal   : Unsupported gpu architecture 'compute_30'\n"


def suggested(user, *arguments):
    lead = user.run(*arguments, statuses=(0, 1)).stdout.split("\n\n")[0]
    return [line.strip() for line in lead.splitlines() if line.startswith("  cudamedic ")]


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"notes.txt": ""}, []),
        ({"requirements.txt": "torch\n"}, ["cudamedic setup"]),
        ({"environment.yml": ""}, ["cudamedic setup"]),
        ({"build.log": FAILURE}, ["cudamedic explain build.log"]),
        ({"$(a b).log": FAILURE}, ["cudamedic explain '$(a b).log'"]),
        ({"-a.log": FAILURE}, ["cudamedic explain ./-a.log"]),
        ({"slurm-7.out": "epoch 1\n" * 300_000 + FAILURE}, ["cudamedic explain slurm-7.out"]),
        ({"train.log": "epoch 1 loss 0.3\n"}, []),
        ({"build/temp.linux/a.o": ""}, ["cudamedic build ."]),
        ({"build/temp.linux/a.o": "", "build/lib.linux/a/_C.so": ""}, []),
        ({"CMakeLists.txt": "", "build/CMakeCache.txt": ""}, ["cudamedic doctor --for ."]),
    ],
    ids=lambda value: " ".join(value),
)
def test_what_the_folder_calls_for(user, files, commands):
    write_files(user.work, files)
    assert suggested(user) == commands


def test_an_old_log_is_passed_over(user):
    write_files(user.work, {"build.log": FAILURE})
    os.utime(user.work / "build.log", (1e9, 1e9))
    assert suggested(user) == []


def test_an_environment_that_is_not_active(user):
    write_files(user.work, {"requirements.txt": ""})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", user.work / ".venv"], check=True)
    assert suggested(user) == ["cudamedic doctor --python .venv"]
    assert suggested(user, "--python", ".venv") == []


def test_an_assumed_gpu_is_passed_on(user):
    write_files(user.work, {"requirements.txt": ""})
    assumed = "--gpu sm_61 --driver 470.57.02"
    assert f"cudamedic setup {assumed}" in suggested(user, *assumed.split())


def test_doctor_keeps_to_the_machine(user):
    write_files(user.work, {"requirements.txt": "", "build.log": FAILURE})
    assert suggested(user, "doctor") == []
