"""scripts/check_tables.py, on made-up tables and sources, with scripts for the programs it runs."""

import importlib
import json
import os
import sys
import zipfile
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"

TABLES = {
    "cuda": """
release = [
  { version = "12.4", driver = "550.54.14", gcc = "13", clang = "17", sm = [50, 90], ptx = "8.4" },
  { version = "12.5", driver = "555.42.02", gcc = "13" },
]
late_target = [{ sm = 88, versions = ">=13.0" }]
ccbin_variable_since = "12.6"
header_clash = [{ function = "cospi", cuda = "<13.0" }]
""",
    "gpus": 'chip = [{ capability = "8.6" }]',
    "apis": """api = [
  { names = ["cudaBindTexture*"], component = "CUDA", last = "11.8" },
  { names = ["cudaMallocAsync", "cublasGemmEx"], component = "CUDA", first = "11.2" },
  { names = ["enqueueV3", "num_io_tensors"], component = "TensorRT", first = "8.5" },
]""",
    "components/torch": """kind = "framework"
[[releases.rows]]
versions = ["2.5.0"]
needs = { cuda = "==12.*", cudnn = ">=9.1,<10", python = ">=3.11,<3.13" }
prefers = { cuda = "12.4", cudnn = "9.1" }
default = true
""",
    "components/torchvision": """kind = "framework"
releases.rows = [{ versions = ["0.20.0"], needs = { torch = "==2.5.0" } }]
""",
    "components/cudnn": """kind = "library"
releases.rows = [{ versions = ["9.1.0"], needs = { cuda = "==12.*" } }]
""",
    "components/tensorrt": """kind = "library"
releases.rows = [{ versions = ["10.3.0"], needs = { cuda = "==12.*" } }]
""",
}
TORCH_NEEDS = ["nvidia-cuda-runtime-cu12==12.4.127", "nvidia-cudnn-cu12 (==9.1.0.70) ; os_name"]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def script(path, body):
    write(path, f"#!/bin/sh\n{body}\n").chmod(0o755)
    return path


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    """Runs it in this process, and gives the exit code and all that it printed."""
    for name, text in TABLES.items():
        write(tmp_path / f"data/{name}.toml", text)
    monkeypatch.syspath_prepend(SCRIPTS)
    main = importlib.import_module("check_tables").main

    def run(*arguments, data=tmp_path / "data"):
        monkeypatch.setattr(
            sys, "argv", ["check_tables.py", *map(str, ["--data", data, *arguments])]
        )
        return main(), "".join(capsys.readouterr())

    return run


def toolkit(root, version="12.4", gcc=13, clang=17, ptx="8.4", sm="50 86 90", end=";", api=None):
    script(
        root / "bin/nvcc",
        f"case $1 in --version) echo 'Cuda compilation tools, release {version}, V{version}.1' ;;\n"
        f"--list-gpu-arch) printf 'compute_%s\\n' {sm} ;; esac",
    )
    script(root / "bin/ptxas", f"echo \"fatal: current version is '{ptx}'\" >&2; exit 1")
    include = root / "targets/x86_64-linux/include"
    write(
        include / "crt/host_config.h",
        f"#error -- unsupported GNU version! gcc versions later than {gcc} are not supported!\n"
        "#error -- unsupported HOS clang version! The version must be less than 9\n"
        f"#error -- unsupported clang version! clang version must be less than {clang + 1}\n",
    )
    write(include / "crt/math_functions.h", f"extern double cospi(double x){end}\n")
    write(include / "generated_cudart_removed_meta.h", "struct cudaBindTexture_params;")
    write(
        include / "cuda_runtime_api.h",
        f"#define CUDART_VERSION 12040\n/* cudaBindTexture */ int {api or 'cudaMallocAsync'}();",
    )
    return root


def manifests(folder, label="12.4.0", driver="550.54.14", cudnn="9.1.0.70", majors=(12,)):
    cuda = {"cuda_cudart": {}, "nvidia_driver": {"version": driver, "linux-x86_64": {}}}
    write(folder / f"cuda/redistrib_{label}.json", json.dumps(cuda))
    files = {f"cuda{n}": {"relative_path": f"cudnn-{cudnn}_cuda{n}-archive.tar.xz"} for n in majors}
    library = {"cudnn": {"version": cudnn, "linux-x86_64": files}}
    write(folder / "cudnn/redistrib_9.json", json.dumps(library))
    return folder


def wheel(folder, name="torch", version="2.5.0", needs=TORCH_NEEDS, tag="cp311-cp311-manylinux1"):
    metadata = f"Name: {name}\nVersion: {version}\n"
    metadata += "".join(f"Requires-Dist: {line}\n" for line in needs)
    path = folder / f"{name}-{version}-{tag}_x86_64.whl"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{name}.dist-info/METADATA", metadata)
        archive.writestr(f"{name}.dist-info/WHEEL", f"Tag: {tag}_x86_64\n")
    return path


def pip(folder, files=("2.5.0-cp311-cp311", "2.5.0-cp312-cp312"), needs=TORCH_NEEDS, install=""):
    link = "https://index.invalid/torch-{}-manylinux1_x86_64.whl (from https://index.invalid/)"
    lines = [f"  Skipping link: none of the wheel's tags fit: {link.format(f)}" for f in files]
    lines += [f"  Skipping link: yanked for reason: x: {link.format('3.0.0-cp311-cp311')}"]
    lines += [f"  Found link {link.format('3.1.0rc1-cp311-cp311')}"]
    write(folder / "log", "\n".join(lines))
    write(folder / "report", json.dumps({"install": [{"metadata": {"requires_dist": needs}}]}))
    install = install or f'while [ "$1" != --report ]; do shift; done; cp {folder}/report "$2"'
    body = f"case $1 in --version) echo pip 25.3 ;; index) cat {folder}/log ;; *) {install} ;; esac"
    return ["--pip", script(folder / "pip", body), "--pypi", "torch"]


def test_a_toolkit_that_agrees(check, tmp_path):
    code, said = check("--toolkit", toolkit(tmp_path / "cuda"))
    assert code == 0, said
    assert "Compared 12 facts from 1 sources: 0 differ" in said
    assert "unchecked: 1 API names of CUDA" in said
    assert "unchecked: CUDA 12.4 NVCC_CCBIN" in said


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ({"gcc": 12}, "CUDA 12.4 gcc: table says 13, source says 12"),
        ({"clang": 18}, "CUDA 12.4 clang: table says 17, source says 18"),
        ({"ptx": "8.5"}, "CUDA 12.4 ptx: table says 8.4, source says 8.5"),
        ({"sm": "50 86 90 100"}, "sm: table says [50, 90], source says [50, 100]"),
        ({"sm": "50 86 88 90"}, "sm_88: table says unsupported, source says supported"),
        ({"sm": "50 90"}, "sm_86: table says supported, source says unsupported"),
        ({"end": " noexcept;"}, "cospi: table says clashes, source says does not clash"),
        ({"api": "cudaBindTexture2D"}, "table says last = 11.8, source says it is there"),
        ({"api": "other"}, "table says first = 11.2, source says it is absent"),
        ({"version": "14.0"}, "CUDA 14.0 is not in the tables"),
    ],
)
def test_a_toolkit_that_differs(check, tmp_path, change, line):
    code, said = check("--toolkit", toolkit(tmp_path / "cuda", **change))
    assert code == 1
    assert f"{line} [{tmp_path}/cuda]" in said


def test_what_a_toolkit_lacks_is_no_pass(check, tmp_path):
    write(tmp_path / "cuda/include/cuda.h", "#define CUDA_VERSION 12040")
    code, said = check("--toolkit", tmp_path / "cuda")
    assert code == 0
    assert "Compared 1 facts" in said
    assert all(f"unchecked: CUDA 12.4 {fact}:" in said for fact in ["gcc", "clang", "ptx", "sm"])


@pytest.mark.parametrize(("minor", "expected"), [(3, 0), (4, 1)])
def test_a_librarys_headers(check, tmp_path, minor, expected):
    parts = {"MAJOR": 10, "MINOR": minor, "PATCH": 0}
    macros = "".join(f"#define NV_TENSORRT_{part} {number}\n" for part, number in parts.items())
    write(tmp_path / "trt/include/NvInferVersion.h", macros + "bool enqueueV3();")
    code, said = check("--toolkit", tmp_path / "trt")
    assert code == expected
    assert "Compared 2 facts from 1 sources: 0 differ" in said


@pytest.mark.parametrize(
    ("change", "expected", "line"),
    [
        ({}, 0, "Compared 4 facts from 2 sources"),
        ({"label": "12.4.1", "driver": "550.54.15"}, 0, "0 differ"),
        ({"driver": "550.54.15"}, 1, "driver: table says 550.54.14, source says 550.54.15"),
        ({"label": "12.4.1", "driver": "555.1"}, 1, "source says 555.1"),
        ({"label": "14.0.0"}, 1, "lacking: CUDA 14.0"),
        ({"majors": (11, 12)}, 1, "builds for CUDA: table says [12], source says [11, 12]"),
        ({"cudnn": "9.2.0.1"}, 1, "lacking: cuDNN 9.2.0"),
    ],
)
def test_manifests(check, tmp_path, change, expected, line):
    code, said = check("--manifests", manifests(tmp_path / "redist", **change))
    assert code == expected
    assert line in said


@pytest.mark.parametrize(
    ("change", "expected", "line"),
    [
        ({}, 0, "Compared 5 facts"),
        ({"version": "2.5.0+cu124"}, 0, "Compared 5 facts"),
        ({"version": "2.5.0+cu118"}, 1, "lacking: torch 2.5.0+cu118"),
        ({"version": "2.5.0+cpu"}, 2, "unchecked: 1 distributions"),
        ({"needs": ["cuda-toolkit[cudart]==12.6.3"]}, 1, "built with 12.4, source says ==12.6.3"),
        ({"needs": ["nvidia-cudnn-cu12<10,>=9.5"]}, 1, "says >=9.1,<10, source says <10,>=9.5"),
        ({"tag": "cp313-cp313-manylinux1"}, 1, "python: table says >=3.11,<3.13, source says 3.13"),
        ({"tag": "cp311-cp311-manylinux_2_28"}, 1, "glibc: table says nothing, source says 2.28"),
        ({"name": "torchvision", "version": "0.20.0", "needs": ["torch==2.5.1"]}, 1, "==2.5.1"),
    ],
)
def test_wheels(check, tmp_path, change, expected, line):
    code, said = check("--wheels", wheel(tmp_path, **change))
    assert code == expected
    assert line in said


def test_a_folder_of_installed_wheels(check, tmp_path):
    with zipfile.ZipFile(wheel(tmp_path)) as archive:
        archive.extractall(tmp_path / "site")
    code, said = check("--wheels", tmp_path / "site")
    assert code == 0
    assert "Compared 5 facts" in said


@pytest.mark.parametrize(
    ("change", "expected", "line"),
    [
        ({}, 0, "Compared 5 facts"),
        ({"files": ["2.5.0-cp311-cp311"]}, 1, "table says >=3.11,<3.13, source says 3.11 ["),
        ({"files": ["2.6.0-cp311-cp311"]}, 1, "lacking: torch 2.6.0"),
        ({"needs": ["nvidia-cudnn-cu12==9.2.0.1"]}, 1, "source says ==9.2.0.1"),
        ({"files": ["2.4.1-cp311-cp311"]}, 2, "torch 2.4: older series that the tables skip"),
        ({"needs": []}, 0, "their metadata does not say"),
        ({"files": []}, 2, "unchecked: torch: pip failed"),
        ({"install": "echo ERROR: refused; exit 1"}, 0, "what torch 2.5.0 needs: refused"),
        ({"install": "echo Downloading torch.whl; exec sleep 60"}, 0, "neither metadata nor"),
    ],
)
def test_the_index(check, tmp_path, change, expected, line):
    code, said = check(*pip(tmp_path, **change))
    assert code == expected
    assert line in said


def test_a_pip_that_would_download_wheels_is_refused(check, tmp_path):
    code, said = check("--pip", script(tmp_path / "pip", "echo pip 25.2 from /x"), "--pypi")
    assert code == 2
    assert "25.3 or newer" in said


@pytest.mark.parametrize(
    ("gcc", "create", "expected", "line"),
    [
        (13, "cp -r", 0, "unchecked: CUDA 12.5: no nvcc is served"),
        (14, "cp -r", 1, "source says 14 [conda-forge's nvcc 12.4.131]"),
        (13, "false", 2, "unchecked: CUDA 12.4: micromamba failed"),
    ],
)
def test_conda_forge(check, tmp_path, monkeypatch, gcc, create, expected, line):
    builds = [
        {"version": v, "build_number": 0, "url": v, "md5": ""} for v in ["12.4.131", "12.4.99"]
    ]
    script(
        tmp_path / "bin/micromamba",
        f"[ $1 = create ] || exec echo '{json.dumps({'result': {'pkgs': builds}})}'\n"
        f'while [ "$1" != --prefix ]; do shift; done; echo "$2" > {tmp_path}/prefix\n'
        f'{create} {toolkit(tmp_path / "cuda", gcc=gcc)} "$2"',
    )
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    code, said = check("--conda-forge")
    assert code == expected
    assert line in said
    assert not Path((tmp_path / "prefix").read_text().strip()).parent.exists()


@pytest.mark.parametrize("option", ["--toolkit", "--manifests", "--wheels"])
@pytest.mark.parametrize("content", [None, "{", "[]"])
def test_bad_input(check, tmp_path, option, content):
    if content:
        write(tmp_path / "bad/redistrib_1.0.0.json", content)
        write(tmp_path / "bad/torch.whl", content)
    code, said = check(option, tmp_path / "bad")
    assert code == 2
    assert f"check_tables.py: {tmp_path}/bad" in said


def test_it_reads_the_real_tables(check, tmp_path):
    sources = ["--toolkit", toolkit(tmp_path / "cuda"), "--wheels", wheel(tmp_path)]
    _, said = check(*sources, "--manifests", manifests(tmp_path), data=SCRIPTS.parent / "data")
    assert "from 4 sources" in said
