"""What reaches the compilers, and what is never compiled twice."""

import shutil

from support.workshop import Workshop, project, write_files


def with_flags(*flags, **changes):
    files = project(**changes)
    files["setup.py"] = files["setup.py"].replace('"-c",', f'*{flags!r}, "-c",')
    return files


def test_hard_coded_architectures_give_way(shop):
    flags = ["-gencode", "arch=compute_35,code=sm_35", "-arch=sm_90", "--threads", "8"]
    shop.build(shop.source(with_flags(*flags)), "--gpu", "sm_61,sm_75", "-j", "4", "--wheel-dir", "w")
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
    files["setup.py"] += 'os.environ.get("FAST_MATH")\n'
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
    shop.env["FAST_MATH"] = "1"
    assert route() == "source"
    other.toolkit("12.6")
    assert route() == "source"
    write_files(clone, {"kernel.cu": "int changed;\n"})
    assert route() == "source"
