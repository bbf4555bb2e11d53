"""Advice that has to fit what else is installed, and what `plan` and `fix` do with it."""

import pytest

from support.command import told
from support.machine import LIB
from support.tables import torch_code


def torch_with_cudnn(m, python):
    m.cudnn("9.1.0", f"{python.site}/nvidia/cudnn/lib", include=None)
    python.torch(cudnn="9.1.0")


def commands(report):
    return [line for finding in report["findings"] for line in finding["commands"]]


def test_a_second_framework_keeps_torchs_cudnn(m):
    m.workstation()
    python = m.python()
    torch_with_cudnn(m, python)
    assert m.ask("plan", "jax")["stack"]["jax"]["version"] == "0.5.3"
    python.tensorflow("2.16.1", "12.3", "8")
    [finding] = m.ask("doctor")["findings"]
    assert finding["commands"] == []
    assert "an environment of its own" in finding["fix"]


def test_two_findings_agree_on_one_tensorflow(m):
    m.workstation(driver="470.256.02")
    m.python().tensorflow("2.19.0", "12.5.1", "9")
    lines = commands(m.ask("doctor"))
    assert {word for line in lines for word in line.split() if "tensorflow" in word} == {
        "tensorflow==2.14.1"
    }
    assert "cudamedic install cuda@11.8 cudnn@8.7" in lines


def test_a_pin_that_has_to_break_is_named(m):
    m.workstation("GeForce RTX 5090", is_open=True)
    python = m.python()
    python.torch()
    python.extension("xformers", "0.0.27", requires=["torch==2.4.0"])
    assert "xformers 0.0.27 requires torch==2.4.0" in told(m.ask("doctor")["findings"][0])


def test_a_newer_driver_comes_before_breaking_a_pin(m):
    m.workstation(driver="470.256.02")
    python = m.python()
    python.torch("2.8.0", "12.8")
    python.package("bitsandbytes", "0.48", "bitsandbytes", requires=["torch>=2.8"])
    assert not any("torch" in line for line in commands(m.ask("doctor")))


@pytest.mark.parametrize("spec", ["torchvision", "minkowskiengine"])
def test_a_plan_keeps_a_torch_that_it_was_not_asked_to_change(m, spec):
    m.workstation()
    m.python().torch()
    assert m.ask("plan", spec)["stack"]["torch"]["version"] == "2.4.0"
    assert "this replaces the installed torch 2.4.0" in m.ask("plan", "torch@2.8")["notes"]


def test_no_install_is_advised_that_plan_refuses(m):
    m.workstation()
    m.build_tools()
    report = m.ask("doctor", "--for", "isaac-2020.2")
    shortcuts = {finding["shortcut"] for finding in report["findings"]} - {None}
    assert shortcuts == {"cudamedic plan isaac-2020.2"}


def test_an_unused_toolkit_does_not_take_the_shortcut_away(m):
    m.workstation(driver="470.256.02")
    m.toolkit("13.0")
    m.python().torch("2.8.0", "12.8")
    [finding] = m.ask("doctor")["findings"]
    assert finding["shortcut"] == "cudamedic fix driver-too-old"


def test_env_blames_a_torch_that_cannot_run_here(m):
    m.workstation("GeForce GTX 1080")
    m.python().torch("2.9.1", "13.0", code=torch_code("2.9.1", "13.0"))
    assert "torch==2.9.1+cu126" in m.ask("env", "--for", "build")["refusal"]


def test_doctor_and_env_take_the_same_toolkit(m):
    m.workstation()
    m.build_tools()
    m.toolkit("12.4", active=False)
    m.toolkit("12.1")
    m.env["CUDA_HOME"] = "/nowhere"
    home = m.ask("env")["set"]["CUDA_HOME"]
    assert f"export CUDA_HOME={home}" in commands(m.ask("doctor", "--for", "build"))


def test_the_shortcut_does_not_relink_the_default_toolkit(m):
    m.builder()
    m.toolkit("11.8", active=False)
    m.link("/usr/local/cuda", "cuda-11.8")
    m.env["CUDA_HOME"] = "/usr/local/cuda"
    shortcut = m.ask("doctor", "--for", "build")["findings"][0]["shortcut"]
    changes = m.ask(*shortcut.split()[1:], "--dry-run")["changes"]
    assert changes
    assert "/usr/local/cuda" not in [change["path"] for change in changes]


def test_a_uv_project_gets_an_explicit_index(m):
    m.workstation("GeForce GTX 1080")
    m.python("/home/ada/app/.venv", kind="uv").torch("2.8.0", "12.8", code=["sm_70"])
    m.write("/home/ada/app/uv.lock")
    m.write("/home/ada/app/pyproject.toml")
    declare, add, sync = commands(m.ask("doctor"))
    assert "'explicit = true' >> /home/ada/app/pyproject.toml" in declare
    assert add.startswith("uv add --project /home/ada/app --frozen torch==2.8.0+cu126 --index")
    assert sync == "uv sync --project /home/ada/app --inexact"


def test_cupy_takes_the_drivers_own_major_version(m):
    plan = m.ask("plan", "cupy@13.6.0", "--gpu", "sm_86", "--driver", "550.54.14")
    assert plan["commands"] == ["pip install cupy-cuda12x==13.6.0"]


def test_a_card_without_a_driver_does_not_hold_the_other_back(m):
    m.gpu("GeForce GTX 1080")
    m.workstation("GeForce RTX 5090", is_open=True)
    assert m.ask("plan", "torch")["stack"]["cuda"]["version"].startswith("13.")
    m.python().torch("2.8.0", "12.8", code=["sm_120"])
    assert commands(m.ask("doctor")) == []


def test_the_driver_branch_is_held_without_module_streams(m):
    m.distribution("rocky", "10.0", "rhel")
    m.gpu("GeForce GTX 1080")
    assert "sudo dnf versionlock add '*nvidia*580*'" in commands(m.ask("doctor"))


def test_an_nvidia_image_keeps_its_own_torch(m):
    m.workstation("GeForce RTX 5090", is_open=True)
    m.write("/.dockerenv")
    python = m.python()
    python.torch("2.4.0", "12.5")
    m.remove(f"{python.site}/torch-2.4.0.dist-info")
    m.write(
        f"{python.site}/torch/version.py", "__version__ = '2.4.0a0+f70b.nv24.06'\ncuda = '12.5'\n"
    )
    [finding] = m.ask("doctor")["findings"]
    assert (finding["commands"], "NVIDIA image" in finding["fix"]) == ([], True)


def test_a_downgraded_wheel_is_restored_although_the_system_has_a_newer_copy(m):
    m.workstation()
    python = m.python()
    python.torch(needs=["libnccl.so.2"])
    python.record("torch", "2.4.0", "torch", requires=["nvidia-nccl-cu12==2.20.5"])
    m.library(
        f"{python.site}/torch/lib/libtorch_cuda.so",
        needs=["libnccl.so.2"],
        imports=["ncclMemFree"],
        runpath="$ORIGIN/../../nvidia/nccl/lib",
    )
    python.wheel_library("nccl", "libnccl.so.2", "12.1")
    m.library(f"{LIB}/libnccl.so.2.28.9", "libnccl.so.2", defines=["ncclMemFree"])
    m.ldconfig()
    [command] = commands(m.ask("doctor"))
    assert command.endswith("--no-deps nvidia-nccl-cu12==2.20.5")
