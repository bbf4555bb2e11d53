"""Nothing is claimed about what was not seen."""

import pytest

from support.command import ids

SANDBOXED_NODES = ("nvidia0", "nvidiactl", "nvidia-uvm")


@pytest.mark.parametrize("has_params", [True, False])
def test_a_sandbox_whose_gpu_cannot_be_seen(m, has_params):
    """The layout is that of gVisor's pkg/sentry/devices/nvproxy/procfs.go."""
    m.driver_libraries()
    m.ldconfig()
    for node in SANDBOXED_NODES:
        m.write(f"/dev/{node}", mode=0o666)
    if has_params:
        m.write("/proc/driver/nvidia/params", "ModifyDeviceFiles: 0\n")
    report = m.ask("doctor")
    assert (ids(report), [item["what"] for item in report["unchecked"]]) == ([], ["the GPU"])
    assert "No problems found." not in m.run("doctor").stdout
    m.run("doctor", "--strict", statuses=(1,))
    m.run("doctor", "--strict", "--gpu", "sm_90", "--driver", "580.95.05", statuses=(0,))


def test_a_machine_without_any_gpu_has_nothing_unchecked(m):
    assert m.ask("doctor")["unchecked"] == []


def test_an_optional_library_that_needs_the_driver_does_not_stop_an_import(m):
    """As in PyPI's cuDNN 9.28, whose run-time engines link against libcuda."""
    python = m.python()
    python.torch(cudnn="9.1.0")
    folder = python.wheel_library("cudnn", "libcudnn.so.9", "9.1.0.70")
    for part in ("graph", "ops", "cnn", "adv", "engines_precompiled", "heuristic"):
        m.library(f"{folder}/libcudnn_{part}.so.9", runpath="$ORIGIN")
    engines = f"{folder}/libcudnn_engines_runtime_compiled.so.9"
    m.library(engines, needs=["libcuda.so.1"], imports=["cuModuleUnload"])
    trace = m.ask("trace", "torch")
    assert engines in [item["path"] for item in trace["opened"]]
    assert (trace["loads"], trace["undefined"], trace["exit"]) == (True, [], 0)
    assert "Everything resolves." in m.run("trace", "torch").stdout
