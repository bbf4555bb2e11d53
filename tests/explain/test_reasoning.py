"""Ranking within a log, and weighing against a machine."""

import pytest

from support.command import answer, cudamedic, ids, told
from support.machine import LIB

UNKNOWN_ERROR = """THCudaCheck FAIL file=lib/THC/THCGeneral.c line=70 error=30 : unknown error
package cunn not found!
File.lua:343: unknown Torch class <torch.CudaTensor>
"""
BAD_ARCH = "nvcc fatal   : Unsupported gpu architecture 'compute_90'\n"
NO_CUDNN = "OSError: libcudnn.so.8: cannot open shared object file: No such file or directory\n"
NOISE = (
    "E cuda_dnn.cc:9261] Unable to register cuDNN factory: Attempting to register factory for "
    "plugin cuDNN when one has already been registered\n"
)


def alone(log):
    return answer("explain", "--no-host", stdin=log.encode())


def weighed(m, log):
    report = m.ask("explain", stdin=log.encode())
    return [(finding["id"], finding["confidence"]) for finding in report["findings"]]


def test_consequences_are_not_causes():
    log = NOISE + BAD_ARCH + "ninja: build stopped: subcommand failed.\nCalledProcessError: 1\n"
    [finding] = alone(log)["findings"]
    assert (finding["id"], finding["line_number"]) == ("arch-unsupported-by-toolkit", 2)
    assert "compute_90" in finding["line"]


def test_independent_failures_each_get_a_finding():
    assert ids(alone(NO_CUDNN + BAD_ARCH)) == ["library-not-found", "arch-unsupported-by-toolkit"]


def test_an_old_library_is_advised_for_a_cuda_that_has_it(m):
    m.workstation()
    m.toolkit("13.0")
    [finding] = m.ask("explain", stdin=NO_CUDNN.encode())["findings"]
    assert "install cuDNN 8 for CUDA 12." in finding["fix"]


def test_nothing_is_guessed():
    log = "epoch 1\nKeyError: 'labels'\nmake: *** [Makefile:3: all] Error 1\n"
    report = alone(log)
    assert (report["findings"], report["exit"]) == ([], 0)
    assert report["unrecognised"][0] == {"line": "KeyError: 'labels'", "line_number": 2}
    assert "Nothing recognised" in cudamedic("explain", "--no-host", stdin=log.encode()).stdout


def test_noise_is_a_note_and_does_not_hide_an_unknown_error():
    report = alone(NOISE + "ValueError: bad shape\n")
    assert (ids(report, "note"), report["exit"]) == (["not-environment"], 0)
    assert [item["line_number"] for item in report["unrecognised"]] == [2]


def test_source_in_a_traceback_is_not_a_message():
    log = '    289     raise AssertionError("Torch not compiled with CUDA enabled")\nKeyError: 1\n'
    assert alone(log)["findings"] == []


def test_undecided_log_names_the_command_that_decides():
    findings = alone(UNKNOWN_ERROR)["findings"]
    assert len(findings) >= 4
    assert {(item["confidence"], item["line_number"]) for item in findings} == {("possible", 1)}
    shown = cudamedic("explain", "--no-host", stdin=UNKNOWN_ERROR.encode()).stdout
    assert shown.count("THCudaCheck") == 1
    assert findings[0]["separate"] in shown


def without_driver(m):
    m.gpu()


def without_module(m):
    m.gpu()
    m.driver_libraries()
    m.driver_modules("6.5.0-1-generic")


def with_old_module(m):
    m.workstation()
    m.load_driver("570.86.10")


def without_uvm(m):
    m.workstation()
    m.write("/proc/modules", "nvidia 2 1 - Live 0x0\n")
    m.write("/etc/modprobe.d/no.conf", "install nvidia-uvm /bin/false\n")


def with_secure_boot(m):
    m.gpu()
    m.driver_libraries()
    m.driver_modules()
    name = "SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
    m.write(f"/sys/firmware/efi/efivars/{name}", b"\x06\0\0\0\x01")


@pytest.mark.parametrize(
    ("prepare", "cause"),
    [
        (without_driver, "driver-missing"),
        (without_module, "driver-not-loaded"),
        (with_old_module, "driver-version-mismatch"),
        (without_uvm, "driver-uvm-unavailable"),
        (with_secure_boot, "driver-blocked-by-secure-boot"),
    ],
)
def test_one_log_on_different_machines(m, prepare, cause):
    prepare(m)
    assert weighed(m, UNKNOWN_ERROR) == [(cause, "confirmed")]


def test_healthy_machine_rules_out_only_its_own_state(m):
    m.workstation()
    causes = [cause for cause, _ in weighed(m, UNKNOWN_ERROR)]
    assert causes[0] == "driver-uvm-unavailable"
    assert not {"driver-missing", "driver-not-loaded", "driver-version-mismatch"} & set(causes)
    assert weighed(m, "RuntimeError: No CUDA GPUs are available")[0][0] == "gpu-not-visible"


@pytest.mark.parametrize(
    "mark",
    [
        '  File "/home/bob/env/lib/python3.9/site-packages/torch/__init__.py", line 1\n',
        "| NVIDIA-SMI 470.82.01    Driver Version: 470.82.01    CUDA Version: 11.4 |\n",
    ],
)
def test_log_from_elsewhere_is_not_confirmed(m, mark):
    with_old_module(m)
    assert {confidence for _, confidence in weighed(m, mark + UNKNOWN_ERROR)} == {"possible"}
    assert "another machine" in m.run("explain", stdin=(mark + UNKNOWN_ERROR).encode()).stdout


def test_missing_library_is_looked_for(m):
    home = m.toolkit("11.8")
    m.cudnn("8.9.7", f"{home}/lib64", include=f"{home}/include")
    [finding] = m.ask("explain", stdin=NO_CUDNN.encode())["findings"]
    assert finding["confidence"] == "confirmed"
    assert f"LD_LIBRARY_PATH={home}/lib64" in finding["fix"]


def test_library_that_this_shell_finds(m):
    m.cudnn("8.9.7")
    [finding] = m.ask("explain", stdin=NO_CUDNN.encode())["findings"]
    assert (finding["id"], finding["confidence"]) == ("library-not-found", "likely")
    assert f"finds {LIB}/libcudnn.so.8" in told(finding)


@pytest.mark.parametrize(("name", "confidence"), [("fused", "confirmed"), ("other", "likely")])
def test_only_the_same_package_confirms(m, name, confidence):
    python = m.builder()
    python.extension("fused", imports=["_ZN3c105ErrorC2Ev"])
    log = f"ImportError: {python.site}/{name}/_C.so: undefined symbol: _ZN3c105ErrorC2Ev"
    assert weighed(m, log) == [("extension-abi-mismatch", confidence)]


def test_the_python_of_the_log_is_surveyed(m):
    m.workstation()
    python = m.python("/home/ada/job", active=False)
    python.torch(cuda=None)
    log = f'File "{python.site}/torch/cuda/__init__.py"\n'
    log += "AssertionError: Torch not compiled with CUDA enabled"
    assert weighed(m, log) == [("framework-cpu-only", "confirmed")]


@pytest.mark.parametrize(
    ("has_toolkit", "cause"), [(True, "toolkit-not-on-path"), (False, "toolkit-missing")]
)
def test_nvcc_not_found(m, has_toolkit, cause):
    if has_toolkit:
        m.toolkit("12.1", active=False)
    assert weighed(m, "/bin/sh: 1: nvcc: not found") == [(cause, "confirmed")]


@pytest.mark.parametrize(
    ("symbol", "cause", "owner"),
    [
        ("_ZNK2at6Tensor6deviceEv", "extension-abi-mismatch", "torch"),
        ("cuGetProcAddress_v2", "driver-too-old", "driver"),
        ("cudnnGetLibConfig", "cudnn-version-mismatch", "cudnn"),
        ("cublasSetWorkspace_v2", "library-shadowed", "cublas"),
        ("_ZSt28__throw_bad_array_new_lengthv", "libstdcxx-too-old", "libstdc++"),
    ],
)
def test_symbol_is_traced_to_its_owner(symbol, cause, owner):
    first = alone(f"ImportError: /e/site-packages/x/_C.so: undefined symbol: {symbol}")["findings"][
        0
    ]
    assert (first["id"], first["facts"]["owner"]) == (cause, owner)
    assert not symbol.startswith("_Z") or "::" in first["facts"]["demangled"]


@pytest.mark.parametrize(
    ("sizes", "kind", "remedy"),
    [
        (
            "90.00 GiB (GPU 0; 23.70 GiB total capacity; 1.00 GiB already allocated; 21.00 "
            "GiB free; 1.10 GiB reserved in total",
            "too-large",
            "broadcast",
        ),
        (
            "20.00 MiB (GPU 0; 7.79 GiB total capacity; 6.61 GiB already allocated; 9.50 MiB "
            "free; 6.70 GiB reserved in total",
            "too-large",
            "smaller batch",
        ),
        (
            "20.00 MiB (GPU 0; 23.70 GiB total capacity; 1.20 GiB already allocated; 9.50 MiB"
            " free; 1.30 GiB reserved in total",
            "other-process",
            "nvidia-smi",
        ),
        (
            "1.50 GiB (GPU 0; 23.70 GiB total capacity; 12.00 GiB already allocated; 0.90 GiB"
            " free; 21.50 GiB reserved in total",
            "fragmented",
            "max_split_size_mb",
        ),
        (
            "2.00 GiB. GPU 0 has a total capacity of 79.11 GiB of which 1.00 GiB is free. "
            "Including non-PyTorch memory, this process has 78.10 GiB memory in use. Of the "
            "allocated memory 55.00 GiB is allocated by PyTorch, and 22.00 GiB is reserved by"
            " PyTorch but unallocated.",
            "fragmented",
            "expandable_segments",
        ),
        (
            "2.00 GiB. GPU 0 has a total capacty of 14.75 GiB of which 1.00 GiB is free. "
            "Process 4021 has 13.74 GiB memory in use. Of the allocated memory 13.10 GiB is "
            "allocated by PyTorch, and 0.20 GiB is reserved by PyTorch but unallocated.",
            "too-large",
            "smaller batch",
        ),
    ],
)
def test_out_of_memory_is_read_for_its_numbers(sizes, kind, remedy):
    [finding] = alone("RuntimeError: CUDA out of memory. Tried to allocate " + sizes)["findings"]
    assert (finding["id"], finding["facts"]["kind"]) == ("gpu-out-of-memory", kind)
    assert remedy in finding["fix"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (30, 999, "driver-uvm-unavailable"),
        (48, 209, "arch-not-in-binary"),
        (38, 100, "gpu-not-visible"),
    ],
)
def test_both_numberings(old, new, cause):
    for code in (old, new):
        assert alone(f"cudaGetDeviceCount returned {code}")["findings"][0]["id"] == cause


def test_a_variable_cannot_explain_what_nvidia_smi_says(m):
    m.workstation()
    m.env["CUDA_VISIBLE_DEVICES"] = ""
    log = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
    assert weighed(m, log) == [("driver-not-loaded", "likely")]


def test_another_framework_does_not_confirm(m):
    m.workstation()
    m.python().torch(cuda=None)
    log = "An NVIDIA GPU may be present, but a CUDA-enabled jaxlib is not installed."
    assert weighed(m, log) == [("framework-cpu-only", "likely")]


def test_log_of_another_toolkit_is_from_elsewhere(m):
    m.builder("12.1", toolkit="12.4")
    log = "The detected CUDA version (11.3) mismatches the version that was used to compile\n"
    report = m.ask("explain", stdin=(log + "PyTorch (12.1).").encode())
    assert "11.3" in report["elsewhere"]


def test_cmake_paragraph_ends_with_its_indentation():
    log = "CMake Warning (dev) in CMakeLists.txt:\n  Policy CMP0104 is not set.\n\n[ 50%] a.cu\n"
    assert alone(log + BAD_ARCH)["findings"][0]["line_number"] == 5


def test_two_missing_products_are_two_findings():
    assert len(alone(NO_CUDNN + NO_CUDNN.replace("cudnn", "nvinfer"))["findings"]) == 2


def test_a_missing_library_does_not_account_for_a_hidden_gpu():
    log = NO_CUDNN + "RuntimeError: No CUDA GPUs are available\n"
    assert ids(alone(log))[:2] == ["library-not-found", "gpu-not-visible"]


def test_ldconfigs_warning_stands_beside_an_error():
    log = "/sbin/ldconfig.real: /opt/lib/libcudnn.so.8 is not a symbolic link\n" + BAD_ARCH
    assert ids(alone(log)) == ["arch-unsupported-by-toolkit", "library-not-symlink"]
