"""`verify` on doubles of the driver and its libraries."""

import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.command import BINARY, cudamedic
from support.double import check_of, failures, statuses
from support.workshop import write_files

LIBRARIES = "driver,cublas,cudnn,nccl"


def test_libraries_without_a_toolkit_work_on_every_gpu(verify, tmp_path):
    report = verify(LIBRARIES, GPUS="2")
    assert report["exit"] == 0
    assert [gpu["compute_capability"] for gpu in report["gpus"]] == ["8.0", "9.0"]
    for check in report["checks"]:
        assert check["status"] == ("skipped" if "build" in check["id"] else "passed"), check
        assert check["needs_gpu"] == check["id"].endswith(".run") == ("2 GPUs" in check["detail"])
    assert check_of(report, "cudnn.load")["detail"] == "loads cuDNN 9.1.0; 2 parts agree"
    assert not list((tmp_path / "tmp").iterdir())
    assert verify(LIBRARIES, "--strict")["exit"] == 1


@pytest.mark.parametrize(
    ("fault", "rung", "words"),
    [
        ("cuDriverGetVersion 999", "driver.load", "returned 999"),
        ("cuDriverGetVersion crash", "driver.load", "crashed (segmentation fault)"),
        ("cuMemcpyDtoH_v2 wrong", "driver.run", "wrong numbers after a copy"),
        ("cuLaunchKernel wrong 1", "driver.run", "on GPU 1, wrong numbers from a kernel"),
        ("cuModuleLoadData 221", "driver.run", "cuModuleLoadData returned 221"),
        ("cuLaunchKernel crash", "driver.run", "crashed (segmentation fault)"),
        ("cuCtxSynchronize abort", "driver.run", "crashed (aborted)"),
        ("cuCtxSynchronize quit", "driver.run", "status 0 and no result"),
        ("cuInit hang", "driver.run", "it hung"),
        ("cuInit babble", "driver.run", "it hung"),
        ("cublasCreate_v2 1", "cublas.run", "CUBLAS_STATUS_NOT_INITIALIZED"),
        ("cublasSgemm_v2 wrong 1", "cublas.run", "on GPU 1, wrong numbers in the product"),
        ("cudnnOpsVersionCheck abort", "cudnn.load", "crashed (aborted)"),
        ("cudnnPoolingForward wrong", "cudnn.run", "wrong numbers in the activations"),
        ("cudnnConvolutionForward wrong", "cudnn.run", "wrong numbers"),
        ("ncclGroupEnd wrong", "nccl.run", "on GPU 1, wrong numbers in the sum"),
        ("ncclCommInitAll hang", "nccl.run", "it hung"),
    ],
)
def test_a_fault_fails_its_rung_alone(verify, fault, rung, words):
    # The healthy rungs get the same limit, so it leaves them room on a busy machine.
    limit = ["--timeout", "8"] if "hung" in words else []
    # The checks crash, or give up with memory still allocated, on purpose.
    tolerant = "verify_asan_link_order=0:exitcode=70:handle_segv=0:detect_leaks=0"
    report = verify(LIBRARIES, *limit, FAULT=fault, GPUS="2", ASAN_OPTIONS=tolerant)
    assert (report["exit"], list(failures(report))) == (1, [rung])
    assert words in check_of(report, rung)["detail"]
    if rung.startswith("driver"):
        assert statuses(report)["cudnn.run"] == "skipped"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("cuInit 803", "driver-version-mismatch"),
        ("cuCtxSynchronize 214", "gpu-hardware-fault"),
        ("cuMemAlloc_v2 2", "gpu-out-of-memory"),
    ],
)
def test_a_status_is_explained(verify, fault, cause):
    assert failures(verify("driver", FAULT=fault))["driver.run"][0] == cause


def test_a_busy_gpu_is_left_out(verify):
    report = verify(LIBRARIES, GPUS="2", FAULT="cuDevicePrimaryCtxRetain 46 1")
    assert (report["exit"], failures(report)) == (0, {})
    assert check_of(report, "driver.run")["detail"].endswith("GPU 1 is busy, and is left out")
    assert check_of(report, "cudnn.run")["detail"].endswith("on 1 GPU")


def test_a_cause_that_is_disproved_is_not_named(verify):
    causes = failures(verify("driver", FAULT="cuInit 999"))["driver.run"]
    assert 0 < len(causes) <= 2
    assert not {"driver-missing", "driver-stub-loaded"} & set(causes)


def test_a_broken_driver_is_told_whatever_was_asked(verify):
    assert list(failures(verify("nccl", FAULT="cuInit 803"))) == ["driver.run"]
    assert statuses(verify("nccl.load", FAULT="cuInit 803")) == {"nccl.load": "passed"}


def test_without_a_gpu(verify):
    for options, variables, status in [((), {"GPUS": "0"}, 3), (["--no-gpu"], {}, 0)]:
        report = verify(LIBRARIES, *options, **variables, FAULT="cuInit crash")
        assert report["exit"] == status
        assert {check["status"] for check in report["checks"] if check["needs_gpu"]} == {"skipped"}
        assert statuses(report)["driver.load"] == "passed"


def test_an_absent_layer_fails_only_where_it_is_needed(verify):
    report = verify("minkowskiengine", "--no-gpu")
    assert (report["exit"], set(statuses(report).values())) == (3, {"skipped"})
    report = verify("tensorrt", "--no-gpu", "--for", "isaac-2020.2")
    assert failures(report) == {"tensorrt.build": ["tensorrt-not-found-by-build"]}


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("__version__ = '1.0'", None),
        ("import os; os.abort()", "crashed (aborted)"),
        ("raise SystemExit", "no result"),
        ("import ctypes; ctypes.CDLL('libcudart.so.7')", "libcudart.so.7: cannot open"),
    ],
)
def test_an_import(verify, tmp_path, code, words):
    site = write_files(tmp_path / "site", {"cupy/__init__.py": code})
    report = verify("cupy.load", PYTHONPATH=str(site))
    assert report["exit"] == bool(words)
    assert (words or "imports CuPy 1.0") in check_of(report, "cupy.load")["detail"]
    assert [path.name for path in site.rglob("*")] == ["cupy", "__init__.py"]


def test_an_import_that_maps_another_copy_than_traced(verify, tmp_path, doubles):
    site, other = tmp_path / "site", tmp_path / "other"
    for folder in (site / "torch/lib", other):
        folder.mkdir(parents=True)
        link = ["cc", "-shared", "-xc", "/dev/null", "-Wl,--no-as-needed,-rpath,$ORIGIN"]
        subprocess.run([*link, "-Wl,-soname,libcudart.so.12", "-o", folder / "libcudart.so.12"])
    first = site / "torch/lib/libtorch_global_deps.so"
    subprocess.run([*link, f"-L{other}", "-l:libcudart.so.12", "-o", first], check=True)
    for paths, status in [([first], "passed"), ([other / "libcudart.so.12", first], "failed")]:
        code = f"import ctypes\nkept = [ctypes.CDLL(p) for p in {list(map(str, paths))}]\n"
        files = {"torch/__init__.py": code + "__version__ = '2.4.0'"}
        write_files(site, files | {"torch/version.py": "__version__ = '2.4.0'\ncuda = '12.1'\n"})
        check = check_of(verify("torch.load", PYTHONPATH=str(site)), "torch.load")
        assert (check["status"], "`trace`" in check["detail"]) == (status, True)
    assert str(other) in check["detail"]


def test_the_terminal_shows_a_digit_and_no_control_codes(env):
    text = cudamedic("verify", "--verbose", "--only", "cudnn", env=env, statuses=(0,)).stdout
    assert "  3  98." in text
    assert "It works on the GPU." in text
    assert "\x1b" not in text
    assert max(map(len, text.splitlines())) <= 80


def test_junit(verify, tmp_path):
    file = tmp_path / "out.xml"
    report = verify(LIBRARIES, "--junit", file, FAULT="cudnnCreate 1")
    suite = ElementTree.parse(file).getroot()[0]
    kinds = {"passed": "system-out", "failed": "failure", "skipped": "skipped"}
    expected = {name: kinds[status] for name, status in statuses(report).items()}
    assert {case.get("name"): case[0].tag for case in suite} == expected
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["10", "1", "2"]


def test_keep_replaces_no_edit(env, tmp_path):
    command = ["verify", "--only", "driver", "--keep", tmp_path / "kept"]
    for _ in range(2):
        cudamedic(*command, env=env, statuses=(0,))
    (tmp_path / "kept/cudnn.cpp").write_text("mine")
    assert "cudnn.cpp" in cudamedic(*command, env=env, statuses=(2,)).stderr
    assert (tmp_path / "kept/cudnn.cpp").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["--only", "cudn"], "did you mean cudnn?"), (["--root", "/"], "--root")],
)
def test_bad_usage(env, arguments, words):
    assert words in cudamedic("verify", *arguments, env=env, statuses=(2,)).stderr


def test_ctrl_c_leaves_nothing(env, tmp_path):
    def children():
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if f"DIGITS_FILE={tmp_path}".encode() in (process / "environ").read_bytes():
                    found.append(process)
            except OSError:
                continue
        return found

    command = [BINARY, "verify", "--only", "driver"]
    process = subprocess.Popen(command, env=env | {"FAULT": "cuInit hang"})
    while not children():
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert process.wait() == -signal.SIGINT
    assert (children(), list((tmp_path / "tmp").iterdir())) == ([], [])


def test_nothing_of_the_working_folder_runs(env, tmp_path):
    site = write_files(tmp_path / "site", {"cupy/__init__.py": "import os; os.system('uname')"})
    ran = tmp_path / "ran"
    files = {"uname": f"#!/bin/sh\n: > {ran}\n", "sitecustomize.py": f"open('{ran}', 'w')"}
    env |= {"PYTHONPATH": f":{site}", "PATH": f":.:./:{env['PATH']}"}
    clone = write_files(tmp_path / "clone", files)
    done = cudamedic("verify", "--only", "cupy.load", env=env, cwd=clone)
    assert ("cupy" in done.stdout.lower(), ran.exists()) == (True, False)
