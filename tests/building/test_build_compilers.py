"""What reaches the compilers, and what is never compiled twice."""

import shutil
import subprocess
from pathlib import Path

from support.command import ids
from support.workshop import Workshop, project, write_files


def with_flags(*flags, **changes):
    files = project(**changes)
    files["setup.py"] = files["setup.py"].replace('"-c",', f'*{flags!r}, "-c",')
    return files


def test_hard_coded_architectures_give_way(shop):
    flags = ["-gencode", "arch=compute_35,code=sm_35", "-arch=sm_90", "--threads", "8"]
    shop.build(
        shop.source(with_flags(*flags)), "--gpu", "sm_61,sm_75", "-j", "4", "--wheel-dir", "w"
    )
    assert shop.nvcc_calls() == [
        "-c kernel.cu -o kernel.o -gencode=arch=compute_61,code=sm_61 "
        "-gencode=arch=compute_75,code=sm_75 --threads=2"
    ]


def test_a_newer_architecture_stays_if_the_source_needs_it(shop):
    files = with_flags("-arch=sm_90", **{"kernel.cu": "#if SM < 90\n#error\n#endif\n"})
    done = shop.ask(shop.source(files), "--wheel-dir", "w", status=1)
    assert [call[-5:] for call in shop.nvcc_calls()] == ["sm_75", "sm_90"]
    assert [finding["id"] for finding in done["findings"]] == ["arch-not-in-binary"]


EAGER = """
import subprocess
calls = [["nvcc", "-c", "kernel.cu", "-o", f"{n}.o"] for n in range(4)]
assert [run.wait() for run in [subprocess.Popen(call) for call in calls]] == [0] * 4
"""


def test_no_more_compilers_run_than_jobs(shop):
    nvcc = shop.user.home / "cuda-12.4/bin/nvcc"
    alone = "mkdir ~/running || exit; sleep 0.1; rmdir ~/running\nfor "
    nvcc.write_text(nvcc.read_text().replace("for ", alone, 1))
    files = project()
    files["setup.py"] = EAGER + files["setup.py"]
    shop.build(shop.source(files), "-j", "1", "--wheel-dir", "w")
    assert len(shop.nvcc_calls()) == 5


def test_a_second_environment_and_clone_take_the_cached_wheel(shop):
    files = project()
    files["setup.py"] += 'os.environ.get("OPT_LEVEL")\n'
    source = shop.source(files)
    assert shop.ask(source, "--wheel-dir", "w")["route"] == "source"
    clone = shutil.copytree(source, shop.work / "clone", copy_function=shutil.copy)
    shutil.rmtree(shop.user.home / "venv")
    other = Workshop(shop.user, "other-venv")
    shop.env["UNRELATED"] = "1"
    assert other.ask(clone)["route"] == "cache"
    assert (other.imported(), len(shop.nvcc_calls())) == ("1.0", 1)

    def route(*arguments):
        return other.ask(clone, "--wheel-dir", "w", *arguments)["route"]

    assert route("--no-cache") == "source"
    assert route("--gpu", "sm_90") == "source"
    shop.env["OPT_LEVEL"] = "1"
    assert route() == "source"
    other.toolkit("12.6")
    assert route() == "source"
    write_files(clone, {"kernel.cu": "int changed;\n"})
    assert route() == "source"


HOST_COMPILE = """
import os, subprocess
subprocess.run([os.environ["CXX"], "-g", "-Werror", "-c", "host.cpp"], check=True)
with open("host.o", "rb") as file:
    print("debugging:", b".debug_info" in file.read())
"""


def test_host_code_goes_through_ccache_without_debugging_information(shop):
    files = project(**{"host.cpp": "#warning old\nint host() { return 1; }\n"})
    files["setup.py"] = HOST_COMPILE + files["setup.py"]

    def log(*arguments):
        return Path(shop.ask(shop.source(files), "--wheel-dir", "w", *arguments)["log"]).read_text()

    assert "debugging: False" in log()
    log("--gpu", "sm_90")
    counts = subprocess.check_output(["ccache", "--print-stats"], env=shop.env, text=True)
    assert "cache_miss\t1\n" in counts
    assert "_cache_hit\t1\n" in counts
    shop.env["CXXFLAGS"] = "-g"
    assert "debugging: True" in log()


def test_doctor_names_an_architecture_that_nvcc_rejects(shop):
    def found(line):
        source = shop.source(project(**{"setup.py": line}))
        return "arch-unsupported-by-toolkit" in ids(shop.user.ask("doctor", "--for", source))

    assert found('flags = ["-gencode", "arch=compute_35,code=sm_35"]')
    assert found('os.environ["TORCH_CUDA_ARCH_LIST"] = "3.7+PTX;7.5"')
    assert not found('flags = ["-arch=sm_75"]  # sm_35')
    assert not found('if cuda_version < 12: flags = ["-arch=sm_35"]')


def test_a_file_that_needs_all_of_torchs_headers_gets_them(shop):
    headers = {"torch/extension.h": "#define ALL 1\n", "torch/types.h": "", "iostream": ""}
    include = write_files(shop.user.home / "include", headers)
    for needs_all, tries in [(False, 1), (True, 3)]:
        kernel = f"#include <torch/extension.h>\n#if {'!' * needs_all}ALL\n#error\n#endif\n"
        shop.build(
            shop.source(with_flags(f"-I{include}", **{"kernel.cu": kernel})), "--wheel-dir", "w"
        )
        assert len(shop.nvcc_calls()) == tries


def test_a_file_that_binds_to_python_keeps_torchs_converters(shop):
    empty = ["torch/types.h", "iostream", "torch/csrc/python_headers.h", "torch/csrc/Exceptions.h"]
    headers = dict.fromkeys(empty, "") | {"torch/csrc/utils/pybind.h": "int PyConverters;\n"}
    include = write_files(shop.user.home / "include", headers | {"torch/extension.h": "#error\n"})
    kernel = "#include <torch/extension.h>\nint *used = &PyConverters;\n"
    shop.build(shop.source(with_flags(f"-I{include}", **{"kernel.cu": kernel})), "--wheel-dir", "w")
    assert len(shop.nvcc_calls()) == 1
