"""`build` of a source folder: its checks, its failures, and taking it back."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.command import BINARY, ids
from support.mirror import Link, below
from support.wheels import publish
from support.workshop import MODULE, project, write_files


def test_build_install_and_undo(shop):
    # What an earlier build has left would not even link.
    stale = {
        "kernel.o": "stale",
        "build/lib.linux/fused/old.py": "",
        "fused/_C.cpython-39-x.so": "",
    }
    source = shop.source(project() | stale)
    before = shop.user.contents(source)
    done = shop.ask(source)
    assert (done["route"], done["installed"], done["gpu_code"]["cubin"]) == (
        "source",
        True,
        ["sm_75"],
    )
    assert "bdist_wheel" in Path(done["log"]).read_text()
    assert shop.user.contents(source) == before
    assert shop.imported() == "1.0"
    assert shop.imported("fused.old") is None
    assert f"fused @ file://{source}" in subprocess.check_output(
        [shop.python, "-m", "pip", "freeze", "--local"], text=True
    )

    shop.build(shop.source(project("2.0")))
    assert shop.imported() == "2.0"
    for earlier in ("1.0", None):
        shop.user.run("undo", "--yes")
        assert shop.imported() == earlier


def test_what_fails_leaves_the_installation_working(shop):
    shop.build(shop.source())
    for changes, variables, cause in [
        ({"module.c": "#include <cblas_of_none.h>\n#error\n"}, {}, None),
        ({}, {"NO_CUDA": "1"}, "framework-cpu-only"),
        ({}, {"ONLY_ARCH": "90"}, "arch-not-in-binary"),
        (
            {"module.c": MODULE + "int gone(void); int call(void) { return gone(); }\n"},
            {},
            "extension-abi-mismatch",
        ),
    ]:
        shop.user.env = shop.env | variables
        done = shop.ask(shop.source(project("2.0", **changes)), status=1)
        assert cause is None or ids(done) == [cause]
        assert not done["installed"]
    shop.user.env = shop.env
    said = shop.build(
        shop.source(project("2.0", **{"fused/__init__.py": "raise OSError('no')"})), status=1
    ).stderr
    assert "does not import: OSError: no" in said
    assert shop.imported() == "1.0"


@pytest.mark.parametrize("verb", ["develop", "install"])
def test_an_installation_by_the_old_commands_comes_back(shop, verb):
    old = shop.source(name="old")
    command = [shop.python, "setup.py", verb]
    subprocess.run(
        command, cwd=old, env=shop.env | {"NO_CUDA": "1"}, check=True, capture_output=True
    )
    shop.build(shop.source(project("2.0")))
    assert shop.imported() == "2.0"
    shop.user.run("undo", "--yes")
    assert shop.imported() == "1.0"


def test_a_setup_script_cannot_uninstall(shop):
    shop.build(shop.source())
    write_files(shop.python.parent, {"pip": f'#!/bin/sh\nexec {shop.python} -m pip "$@"\n'})
    script = "import os; os.system('pip uninstall -y fused'); raise SystemExit('no')"
    shop.build(shop.source(project(**{"setup.py": script})), status=1)
    assert shop.imported() == "1.0"


def test_a_subfolder_that_reaches_up_and_a_linked_build_folder(shop):
    files = below(
        "python", project(**{"build": Link("../scratch"), "kernel.cu": '#include "../x.h"'})
    )
    files["python/setup.py"] += 'open("../x.h")\n'
    top = shop.source(files | {"x.h": "", ".git/HEAD": "", "scratch/note": ""})
    before = shop.user.contents(top)
    shop.build(top / "python")
    assert shop.user.contents(top) == before


@pytest.mark.parametrize("module", ["setuptools", "distutils.core"])
def test_a_script_that_calls_setup_twice(shop, module):
    files = project(**{"more.py": "print('more')"})
    files["setup.py"] += f'from {module} import setup\nsetup(name="more", py_modules=["more"])\n'
    shop.build(shop.source(files))
    assert (shop.imported(), shop.imported("more")) == ("1.0", "more")


def test_a_package_that_only_works_inside_its_project_is_not_imported(shop):
    files = project(**{"layers/__init__.py": "from ..fused import _C\n"})
    files["setup.py"] = files["setup.py"].replace('["fused"]', '["fused", "layers"]')
    assert shop.ask(shop.source(files))["installed"]


def test_a_failure_is_explained(shop):
    script = (
        "print(\"nvcc fatal   : Unsupported gpu architecture 'compute_120'\"); raise SystemExit(1)"
    )
    assert ids(shop.ask(shop.source(project(**{"setup.py": script})), status=1)) == [
        "arch-unsupported-by-toolkit"
    ]


def test_wheel_dir_only_saves_the_wheel(shop):
    shop.user.run("build", shop.source(), "--gpu", "sm_75", "--wheel-dir", "wheels")
    assert [path.name[:10] for path in (shop.work / "wheels").iterdir()] == ["fused-1.0-"]
    assert shop.imported() is None


def test_a_project_without_a_setup_script(shop):
    files = project()
    files["tools/backend.py"] = (
        "import subprocess, sys\ndef build_wheel(folder):\n"
        "    subprocess.run([sys.executable, 'steps.py', 'bdist_wheel', '-d', folder])\n"
    )
    files["steps.py"] = "import helper\n" + files.pop("setup.py")
    files["pyproject.toml"] = (
        '[build-system]\nrequires = ["helper", "torch"]\n'
        'build-backend = "backend"\nbackend-path = ["tools"]\n'
    )
    publish(shop.user, "helper", "1.0", {"helper.py": ""})
    shop.build(shop.source(files))
    assert shop.imported() == "1.0"
    assert shop.imported("helper") is None


@pytest.mark.parametrize(
    ("changes", "arguments", "words"),
    [
        ({}, ["--cuda", "11.1"], "cudamedic install cuda@11.1"),
        ({".gitmodules": '[submodule "glm"]\n\tpath = third/glm\n'}, [], "submodule update"),
        ({"setup.py": "import torch"}, [], "torch, which is not installed"),
        ({"MinkowskiEngine/MinkowskiSparseTensor.py": ""}, [], "torch, which is not installed"),
    ],
)
def test_a_doomed_build_is_refused_before_anything_is_written(shop, changes, arguments, words):
    done = shop.user.run("build", shop.source(project(**changes)), *arguments, statuses=(1,))
    assert words in " ".join(done.stdout.split())
    assert not (shop.user.home / "medic").exists()


@pytest.mark.parametrize(("flags", "status"), [([], 2), (["--dry-run"], 0)])
def test_it_asks_first(shop, flags, status):
    shop.user.run("build", shop.source(), *flags, statuses=(status,))
    assert not (shop.user.home / "medic").exists()


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("./gone", "no such file"),
        (".", "has no setup.py"),
        ("a b", "expected"),
        ("x@new", "expected"),
    ],
)
def test_a_target_that_is_none(shop, target, words):
    assert words in shop.build(target, status=2).stderr


RECIPE = """
[[recipe]]
name = "fused"
goal = "build"
markers = ["kernel.cu"]
[[recipe.adjust]]
when = { cuda = ">=12" }
why = "it needs mending"
add = { NVCC_APPEND_FLAGS = "-DARCH={archs}" }
edits = [
  { file = "*.cu", old = "broken", new = "int mended = ARCH;" },
  { file = "linked/*", old = "mine", new = "" },
]
[[recipe.adjust]]
when = { cuda = "<12" }
why = "it is not needed"
edits = [{ file = "module.c", old = "module", new = "" }]
"""


def test_a_package_takes_only_data(shop):
    shop.user.replace_data("recipes", lambda text: text + RECIPE)
    outside = shop.source({"file": "mine"}, "outside")
    files = project(**{"kernel.cu": "broken", "linked": Link("../outside")})
    source = shop.source(files)
    assert "`broken` becomes `int mended = ARCH;`" in " ".join(shop.build(source).stdout.split())
    assert ((source / "kernel.cu").read_text(), (outside / "file").read_text()) == (
        "broken",
        "mine",
    )
    assert shop.imported() == "1.0"


# A stand-in for ninja under a memory limit: its first file fits, and the second only alone.
SHORT_OF_MEMORY = """
import os
jobs = int(os.environ["MAX_JOBS"])
if not os.path.exists("first.o"):
    open(os.environ["HOME"] + "/compiled", "a").write("first ")
    open("first.o", "w")
print("[1/2] first", flush=True)
if jobs > 1:
    raise SystemExit("c++: fatal error: Killed signal terminated program cc1plus")
"""


def test_it_goes_on_with_fewer_jobs(shop):
    files = project()
    files["setup.py"] = SHORT_OF_MEMORY + files["setup.py"]
    done = shop.build(shop.source(files), "--jobs", "4")
    assert "with 2 jobs; continuing with 1" in done.stdout
    assert "1 of 2 files" in done.stderr
    assert (shop.user.home / "compiled").read_text() == "first "


STUBBORN = """
import os, subprocess
script = 'trap "" INT TERM HUP; echo $$ > ~/id.new; mv ~/id.new ~/id; while :; do sleep 1; done'
subprocess.run(["sh", "-c", script], preexec_fn=os.setpgrp)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_compiler_outlives_it(shop, number):
    source = shop.source(project(**{"setup.py": STUBBORN}))
    running = subprocess.Popen(
        [BINARY, "build", "--yes", source], env=shop.env, stdout=subprocess.DEVNULL
    )
    while not (shop.user.home / "id").exists():
        assert running.poll() is None
        time.sleep(0.02)
    compiler = int((shop.user.home / "id").read_text())
    running.send_signal(number)
    assert running.wait() == -number
    state = ["ps", "--no-headers", "-o", "state", str(compiler)]
    for _ in range(3000):
        if subprocess.run(state, capture_output=True).stdout.strip() in (b"", b"Z"):
            return
        time.sleep(0.02)
    os.kill(compiler, signal.SIGKILL)
    pytest.fail("the compiler is still running")


BLAS_RECIPE = """
[[recipe]]
name = "fused"
goal = "build"
markers = ["kernel.cu"]
adjust = [{ why = "it asks for a BLAS", set = { BLAS = "{blas_library}" } }]
"""


@pytest.mark.parametrize("name", ["blas", "openblas"])
def test_a_recipe_gets_the_blas_that_is_installed(shop, name):
    shop.user.replace_data("recipes", lambda text: text + BLAS_RECIPE)
    files = {"include/cblas.h": "", "lib/libblas.so": "", f"lib/lib{name}.so": ""}
    shop.env["CPATH"] = str(write_files(shop.user.home / "math", files) / "include")
    script = "import os; raise SystemExit('BLAS=' + os.environ['BLAS'])"
    done = shop.ask(shop.source(project(**{"setup.py": script})), status=1)
    assert f"BLAS={name}\n" in Path(done["log"]).read_text()
