"""`run --watch-memory`, on a double of NVML. The shapes of a curve have unit tests."""

import os

import pytest

from support.command import cudamedic
from support.double import AWAIT_SAMPLES
from support.workshop import write_files

# Its worker's use grows, a step for each sample that is taken.
GROWING = f"""{AWAIT_SAMPLES}
(for step in $(seq 25); do
  echo "${{LISTED_AS:-$BASHPID}} $((500 + step * 160)) $OTHERS" > "$GPU_USE.new"
  mv "$GPU_USE.new" "$GPU_USE"; await_samples 1
done; await_samples 3); echo done; exit 7"""


@pytest.fixture
def run(env, tmp_path):
    def start(torch, *arguments, **variables):
        version = f"__version__ = '{torch}'\ncuda = '11.8'\n"
        site = write_files(
            tmp_path / "site", {"torch/__init__.py": "", "torch/version.py": version}
        )
        variables |= {"PYTHONPATH": str(site), "GPU_USE": str(tmp_path / "use")}
        done = cudamedic("run", *arguments, env=env | variables, statuses=(0, 7))
        done.stderr = " ".join(done.stderr.split())
        return done

    return start


def test_growth_beside_another_process(run):
    others = f"{os.getpid()} 6144"
    done = run(
        "2.4.0", "--watch-memory", "--", "bash", "-c", GROWING, OTHERS=others, LANG="C.UTF-8"
    )
    assert (done.returncode, done.stdout) == (7, "done\n")
    for words in [
        "▇",
        "4.4 GiB of 16.0 GiB",
        "steady growth",
        "another process held up to 6.3 GiB",
    ]:
        assert words in done.stderr
    assert "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True" in done.stderr


def test_a_container_that_hides_the_processes(run):
    said = run("1.6.0", "--watch-memory", "--", "bash", "-c", GROWING, LISTED_AS="99999999").stderr
    for words in ["4.4 GiB", "hides the processes", "steady growth", "empty_cache()"]:
        assert words in said
    assert said.isascii()
    assert "another process" not in said


@pytest.mark.parametrize("fault", ["nvmlInit_v2 9", "nvmlDeviceGetMemoryInfo crash"])
def test_the_command_runs_though_nvml_fails(run, fault):
    done = run("2.4.0", "--watch-memory", "--", "sh", "-c", "exit 7", FAULT=fault)
    assert done.returncode == 7
    assert "NVML" in done.stderr


@pytest.mark.parametrize(
    ("torch", "before", "after"),
    [
        ("2.9.1", {}, "expandable_segments:True"),
        ("1.13.1", {}, "max_split_size_mb:128"),
        ("1.9.0", {}, ""),
        ("2.4.0", {"PYTORCH_ALLOC_CONF": "max_split_size_mb:64"}, "expandable_segments:True"),
        ("2.6.0", {"PYTORCH_ALLOC_CONF": "expandable_segments:False"}, "expandable_segments:True"),
        ("2.10.0", {"PYTORCH_ALLOC_CONF": "a:1"}, "a:1,expandable_segments:True"),
        (
            "2.4.0",
            {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"},
            "backend:cudaMallocAsync",
        ),
    ],
)
def test_tune_allocator(run, torch, before, after):
    done = run(
        torch, "--tune-allocator", "--", "sh", "-c", "echo $PYTORCH_CUDA_ALLOC_CONF", **before
    )
    assert done.stdout.strip() == after
