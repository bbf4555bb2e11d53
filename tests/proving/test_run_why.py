"""`run --why`, under the real loader, with the doubles standing for the driver."""

import subprocess

import pytest

from support.command import answer, cudamedic
from support.double import AWAIT_SAMPLES

# It falls back on the CPU in silence, unless one of its arguments' libraries opens.
FALLS_BACK = r"""
#include <dlfcn.h>
#include <stdio.h>
__attribute__((used, section(".nv_fatbin"))) static const char kernels[16] = {
    0x50, 0xED, 0x55, 0xBA, 1, 0, 16};
int main(void) {
  void* found = dlopen("libcublas.so.77", RTLD_NOW);
  if (!found) found = dlopen("libcublas.so.11", RTLD_NOW);
  dlopen("libcufile.so.77", RTLD_NOW);
  dlopen("libcuda.so.1", RTLD_NOW);
  puts(found ? "gpu" : "cpu");
  return 0;
}
"""
GPU = ("--gpu", "sm_86", "--driver", "580.95.05")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("why") / "engine"
    subprocess.run(["cc", "-xc", "-", "-o", path, "-ldl"], input=FALLS_BACK.encode(), check=True)
    return path


def why(env, *command, status=0):
    done = cudamedic("run", "--why", *GPU, "--", *command, env=env, statuses=(status,))
    return done.stdout, " ".join(done.stderr.split())


@pytest.mark.parametrize("has_library", [False, True])
def test_the_prediction_is_what_happens(env, doubles, program, tmp_path, has_library):
    if has_library:
        (tmp_path / "libcublas.so.11").symlink_to(doubles / "all.so")
        env["LD_LIBRARY_PATH"] += f":{tmp_path}"
    opened = answer("trace", program, env=env)["opened"]
    predicted = {item["name"] for item in opened if item["path"] and "libcu" in item["name"]}
    output, said = why(env, "sh", "-c", f"true; exec {program}")
    assert output == ("gpu\n" if has_library else "cpu\n")
    loaded = said.partition("Loaded")[2].partition("Not found")[0]
    assert predicted == {word.strip(",") for word in loaded.split() if word.startswith("lib")}
    assert "libcufile.so.77 (optional)" in said
    assert ("error[library-not-found]" in said) != has_library
    assert "engine did not use the GPU" in said
    assert not list((tmp_path / "tmp").iterdir())


def test_a_name_that_only_the_run_shows(env, tmp_path):
    script = tmp_path / "job.py"
    script.write_text(
        "import ctypes\ntry:\n    ctypes.CDLL('libcu' + 'fft.so.9.2')\n"
        "except OSError:\n    exit(5)\n"
    )
    _, said = why(env, "python3", script, status=5)
    assert "job.py did not use the GPU: job.py cannot load libcufft.so.9.2" in said


def test_a_command_that_uses_the_gpu(env, tmp_path):
    env["GPU_USE"] = str(tmp_path / "use")
    _, said = why(
        env, "bash", "-c", f'{AWAIT_SAMPLES}\necho "$$ 900" > "$GPU_USE"; await_samples 3'
    )
    assert said.startswith("bash used the GPU.")


def test_no_variable_of_the_stack_changes(env):
    output, said = why(env, "env")
    assert {line.partition("=")[0] for line in output.splitlines()} - set(env) == {
        "LD_DEBUG",
        "LD_DEBUG_OUTPUT",
        "ASAN_OPTIONS",
        "UBSAN_OPTIONS",
    }
    assert f"CUDA_HOME={env['CUDA_HOME']}\n" in output
    assert "env did not use the GPU" in said
    assert "CPU-only" not in said


def test_a_script_that_stops_early_is_not_called_cpu_only(env):
    _, said = why(env, "python3", "-c", "import absent_module", status=1)
    assert "The command failed before it loaded any CUDA code." in said


def test_a_command_that_is_not_there_keeps_its_status(env):
    why(env, "no-such-program", status=127)
