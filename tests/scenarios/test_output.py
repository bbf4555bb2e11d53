import os
import pty
import subprocess

import pytest

from support.command import BINARY, too_wide
from support.machine import LIB
from support.python import TAG, TORCH_SYMBOL


@pytest.mark.parametrize(("env", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(m, env, is_coloured):
    leader, follower = pty.openpty()
    subprocess.run([BINARY, "--root", m.root], stdout=follower, env=env, check=True)
    assert (b"\x1b[" in os.read(leader, 4096)) == is_coloured
    assert "\x1b" not in m.run().stdout


def test_strict_fails_on_what_was_unchecked(m):
    m.link("/usr/local/cuda-12.1", "cuda-12.1")
    assert [m.run("doctor", *flags).returncode for flags in ([], ["--strict"])] == [0, 1]


def test_commands_can_be_pasted(m):
    home = "/opt/it's $(here) " + "long/" * 20 + "cuda"
    m.builder("12.1", toolkit="11.8")
    m.toolkit("12.1", home, active=False)
    m.env["CUDA_ROOT"] = home
    shown = m.run("doctor", "--for", "build").stdout
    commands = shown[shown.index("export") : shown.rindex("\n\n")]
    script = commands + '\nprintf %s "$CUDA_HOME"'
    assert subprocess.check_output(["bash", "-c", script], text=True) == home
    assert too_wide(shown) == []
    assert "long/" * 20 in shown


def test_trace_shows_reasons_and_losers(m):
    m.library("/opt/old/libcublas.so.12.1.0")
    m.library(f"{LIB}/libcublas.so.12.4.5", defines=["cublasNew"])
    needs = ["libcublas.so.12", "libgone.so.1"]
    m.library(
        "/opt/app.so", needs=needs, imports=[TORCH_SYMBOL], gpu_code=["sm_90a", "compute_120"]
    )
    m.env["LD_LIBRARY_PATH"] = "/opt/old"
    trace = m.ask("trace", "/opt/app.so")
    found = {item["name"]: (item["path"], item["via"]) for item in trace["libraries"]}
    assert found["libcublas.so.12"] == ("/opt/old/libcublas.so.12", "LD_LIBRARY_PATH")
    assert found["libgone.so.1"][0] is None
    assert trace["gpu_code"] == {"cubin": ["sm_90a"], "ptx": ["compute_120"]}
    shown = m.run("trace", "/opt/app.so").stdout
    assert "lost: 12.4.5" in shown
    assert "c10::MessageLogger::MessageLogger" in shown
    assert trace["exit"] == 1


def test_trace_of_an_extension_loads_torch_first(m):
    python = m.python()
    python.torch()
    python.extension("fused")
    trace = m.ask("trace", "fused")
    assert trace["target"] == f"{python.site}/fused/_C{TAG}"
    assert (trace["undefined"], trace["exit"]) == ([], 0)


def test_trace_lists_what_cudnn_opens(m):
    m.cudnn("8.0.5")
    m.remove(f"{LIB}/libcudnn_ops_infer.so.8")
    opened = {
        item["name"]: item["path"] for item in m.ask("trace", f"{LIB}/libcudnn.so.8")["opened"]
    }
    assert opened["libcudnn_ops_infer.so.8"] is None
    assert opened["libcudnn_cnn_infer.so.8"] == f"{LIB}/libcudnn_cnn_infer.so.8"
