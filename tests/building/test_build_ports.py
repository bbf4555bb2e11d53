"""Porting: what the scan foresees, what an error calls for, the patch, and `doctor`."""

import subprocess

import pytest

from support.command import ids
from support.workshop import project, write_files

PORTS = r"""
[[port]]
name = "renamed"
why = "OLD is now NEW"
lacks = ['cuda/api.h: define OLD\b']
has = ['cuda/api.h']
unless = 'define OLD\b'
edits = [{ old = '\bOLD\(({arg})\)', new = 'NEW(\1)' }]

[[port]]
name = "limits"
why = "nothing brings FLT_RADIX"
error = 'FLT_RADIX\W+ undeclared'
uses = 'FLT_RADIX'
include = ["<float.h>"]

[[port]]
name = "one-line"
why = "GONE is 0"
error = 'GONE\W+ undeclared'
at_error = true
edits = [{ old = '\bGONE\b', new = '0' }]

[[port]]
name = "precaution"
why = "nothing may bring CHAR_BIT"
uses = 'CHAR_BIT'
include = ["<limits.h>"]
optional = true

[[port]]
name = "header"
why = "gone.h is now api.h"
edits = [{ old = 'gone\.h', new = 'api.h' }]

[[port]]
name = "flag"
why = "it needs a definition"
error = 'LEVEL\W+ undeclared'
uses = 'LEVEL'
add = { CFLAGS = "-DLEVEL=1" }

[[port]]
name = "of-torch"
why = "it is not a torch extension"
lacks = ['torch/include/none.h']
edits = [{ old = 'kernel', new = 'spoilt' }]
"""
OLD = '#include <api.h>\n// OLD(1)\nconst char *name = "OLD(2)";\nint kernel = OLD((3));\n'


@pytest.fixture
def shop(shop):
    write_files(shop.user.home, {"data/ports/own.toml": PORTS})
    shop.env["CUDAMEDIC_DATA"] = str(shop.user.home / "data")
    declare(shop, "#define NEW(x) x\n")
    return shop


def declare(shop, text):
    write_files(shop.user.home, {"cuda-12.4/include/api.h": text})


def ported(done):
    return {port["name"]: port["files"] for port in done["ports"]}


def source_of(shop, kernel, **more):
    files = project(**{"kernel.cu": kernel}, **more)
    files["setup.py"] = files["setup.py"].replace(
        '"-c",', '"-I" + os.environ["CUDA_HOME"] + "/include", "-c",'
    )
    return shop.source(files)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_patch_makes_the_source_build_as_it_is(shop, line_end):
    text = "/* caf\xe9 */\n" + OLD + "int base = FLT_RADIX;\n"
    source = source_of(shop, text.replace("\n", line_end).encode("latin-1"))
    before = shop.user.contents(source)
    done = shop.ask(source, "--patch", "up.diff", "--wheel-dir", "wheels")
    assert ported(done) == {"renamed": ["kernel.cu"], "limits": ["kernel.cu"]}
    assert shop.user.contents(source) == before

    patch = shop.work / "up.diff"
    assert patch.read_bytes().startswith(b"# OLD is now NEW\n# nothing brings FLT_RADIX\n")
    subprocess.run(["git", "apply", patch], cwd=source, check=True, capture_output=True)
    wanted = text.replace("OLD((3))", "NEW((3))").replace(
        "#include", "#include <float.h>\n#include"
    )
    assert (source / "kernel.cu").read_bytes() == wanted.replace("\n", line_end).encode("latin-1")
    assert ported(shop.ask(source, "--dry-run")) == {}


def test_the_installed_headers_decide(shop):
    source = source_of(shop, OLD)
    assert ported(shop.ask(source, "--dry-run")) == {"renamed": ["kernel.cu"]}
    declare(shop, "#define OLD(x) x\n")
    assert ported(shop.ask(source, "--dry-run")) == {}
    assert not (shop.user.home / "medic").exists()


def test_an_error_reaches_what_the_scan_leaves_alone(shop):
    other = {
        "compat.h": "#define OLD(x) x\n",
        "third_party/lib/LICENSE": "",
        "third_party/lib/used.h": "int used = OLD(1);\n",
        "third_party/lib/unused.h": "int unused = OLD(1);\n",
    }
    kernel = '#include <api.h>\n#include "third_party/lib/used.h"\n'
    kernel += "int a = GONE + FLT_RADIX;\nint f(int GONE);\n"
    done = shop.ask(source_of(shop, kernel, **other), "--wheel-dir", "wheels", "--patch", "p")
    assert ported(done) == {
        "renamed": ["third_party/lib/used.h"],
        "limits": ["kernel.cu"],
        "one-line": ["kernel.cu"],
    }
    assert " int f(int GONE);" in (shop.work / "p").read_text()


def test_a_failure_that_no_port_answers_keeps_the_ports_so_far(shop):
    source = source_of(shop, "int base = FLT_RADIX, other = UNKNOWN;\n")
    for compiles in (2, 3):
        done = shop.ask(source, "--patch", "p", status=1)
        assert ported(done) == {"limits": ["kernel.cu"]}
        assert "+#include <float.h>" in (shop.work / "p").read_text()
        assert len(shop.nvcc_calls()) == compiles


@pytest.mark.parametrize(
    ("kernel", "severity"),
    [
        (OLD, "error"),
        (f"#ifdef LEGACY\n{OLD}#endif\n", "warning"),
        ("#define UNUSED \\\n OLD(1)\n", "warning"),
    ],
)
def test_doctor_foresees_the_same(shop, kernel, severity):
    source = source_of(shop, kernel)
    report = shop.user.ask("doctor", "--for", source, "--gpu", "sm_75", "--driver", "580.95.05")
    [finding] = [item for item in report["findings"] if item["id"] == "source-incompatible"]
    assert (finding["severity"], finding["evidence"]) == (severity, ["OLD is now NEW: kernel.cu"])
    assert f"cudamedic build {source}" in str(finding["fix"])
    declare(shop, "#define OLD(x) x\n")
    assert "source-incompatible" not in ids(shop.user.ask("doctor", "--for", source))


@pytest.mark.parametrize(
    ("port", "words"), [('uses = "("', "bad pattern"), ('use = "a"', "unknown key 'use'")]
)
def test_a_mistake_in_a_port_is_named(shop, port, words):
    write_files(shop.user.home, {"data/ports/bad.toml": f'[[port]]\nname="a"\nwhy="b"\n{port}'})
    assert words in shop.build(shop.source(), "--dry-run", status=2).stderr


def test_what_the_project_has_itself_is_left_alone(shop):
    own = {"gone.h": "", "extern/log/LICENSE": "", "extern/log/log.h": "#define OLD(x) x\n"}
    kernel = '#include "gone.h"\n#include "extern/log/log.h"\nint a = OLD(1);\nint b = FLT_RADIX;\n'
    done = shop.ask(source_of(shop, kernel, **own), "--wheel-dir", "wheels")
    assert ported(done) == {"limits": ["kernel.cu"]}


def test_a_precaution_waits_for_an_error_where_it_could_do_harm(shop):
    source = source_of(shop, "#include <api.h>\n#ifndef OTHER\nint bits = CHAR_BIT;\n#endif\n")
    assert ported(shop.ask(source, "--dry-run")) == {}
    assert ported(shop.ask(source, "--wheel-dir", "wheels")) == {"precaution": ["kernel.cu"]}


def test_a_withdrawn_port_leaves_the_copy(shop):
    source = source_of(shop, OLD)
    shop.build(source, "--wheel-dir", "wheels")
    write_files(shop.user.home, {"data/ports/own.toml": ""})
    shop.build(source, "--wheel-dir", "wheels", status=1)


def test_the_patch_outlives_a_failed_import(shop):
    source = source_of(shop, OLD, **{"fused/__init__.py": "raise OSError"})
    assert "no file can be written" in shop.build(source, "--patch", "gone/p", status=2).stderr
    shop.build(source, "--patch", "p", status=1)
    assert "+int kernel = NEW" in (shop.work / "p").read_text()


def test_a_flag_that_an_error_calls_for_reaches_cmake(shop):
    cmake = "cmake_minimum_required(VERSION 3.18)\nproject(a C)\nadd_library(a SHARED a.c)\n"
    done = shop.ask(shop.source({"CMakeLists.txt": cmake, "a.c": "int a = LEVEL;\n"}))
    assert ported(done) == {"flag": ["a.c"]}
