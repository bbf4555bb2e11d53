"""`build` through CMake and luarocks. The rock stands in for cutorch, and builds as that does."""

import subprocess
from pathlib import Path

from support.workshop import write_files

ROCKSPEC = """
package = "cutorch"
version = "scm-1"
source = {url = "git://example.invalid/cutorch.git"}
build = {type = "command", build_command = [[
jopts=$(getconf _NPROCESSORS_CONF)
echo $jopts > ~/jobs
mkdir -p build && cd build && cmake .. -DCMAKE_INSTALL_PREFIX="$(PREFIX)" &&
  $(MAKE) -j$jopts install
]]}
"""
CMAKE = """
cmake_minimum_required(VERSION 3.13)
project(cutorch C)
add_custom_command(OUTPUT kernel.o
  COMMAND nvcc $ENV{TORCH_NVCC_FLAGS} -c ${CMAKE_SOURCE_DIR}/kernel.cu -o kernel.o)
add_library(cutorch MODULE lib/THC/THCGeneral.c kernel.o)
install(TARGETS cutorch DESTINATION lib)
install(FILES init.lua DESTINATION lua/cutorch)
"""
KERNEL = """
#ifndef __CUDA_NO_HALF_OPERATORS__
#error ambiguous: function "operator==(half, half)"
bool operator==(half a, half b);
#endif
"""


def cutorch(version):
    files = {"rocks/cutorch-scm-1.rockspec": ROCKSPEC, "CMakeLists.txt": CMAKE, "kernel.cu": KERNEL}
    return files | {"lib/THC/THCGeneral.c": "int general;", "init.lua": f"print({version})"}


def test_a_rock(shop):
    shop.toolkit("9.2")
    tools = write_files(
        shop.work / "bin", {f"{name}-7": '#!/bin/sh\nexec cc "$@"\n' for name in ("gcc", "g++")}
    )
    tree = shop.user.home / "torch"
    (shop.work / "rocks.lua").write_text(f'rocks_trees = {{"{tree}"}}; rocks_servers = {{}}')
    shop.env |= {
        "LUAROCKS_CONFIG": str(shop.work / "rocks.lua"),
        "LUA_PATH": f"{tree}/share/lua/5.1/?/init.lua;;",
        "USER": "ada",
    }
    shop.env["PATH"] += f":{tools}"

    def required():
        return subprocess.run(
            ["lua", "-l", "cutorch", "-e", ""], env=shop.env, capture_output=True, text=True
        ).stdout

    for version in (1, 2):
        done = shop.ask(shop.source(cutorch(version)), "--gpu", "sm_61", "--jobs", "7")
        assert done["gpu_code"]["cubin"] == ["sm_61"]
        ports = {port["name"] for port in done["ports"]}
        assert ports == {"job-count-script", "own-half-operators"}
        assert required() == f"{version}\n"
    assert (shop.user.home / "jobs").read_text() == "7\n"
    for earlier in ("1\n", ""):
        shop.user.run("undo", "--yes")
        assert required() == earlier


def test_what_a_rock_writes_into_torchs_folder_is_put_back(shop):
    shop.toolkit("9.2")
    tools = {f"bin/{name}-7": '#!/bin/sh\nexec cc "$@"\n' for name in ("gcc", "g++")}
    tools |= {"bin/luarocks": '#!/bin/sh\nexec /usr/bin/luarocks "$@"\n', "lib/libTHC.so": "old"}
    torch = write_files(shop.user.home / "torch", tools)
    (shop.work / "rocks.lua").write_text(f'rocks_trees = {{"{torch}"}}; rocks_servers = {{}}')
    shop.env |= {"LUAROCKS_CONFIG": str(shop.work / "rocks.lua"), "USER": "ada"}
    shop.env["PATH"] = f"{torch}/bin:{shop.env['PATH']}"
    overwriting = CMAKE + f'file(WRITE {torch}/lib/libTHC.so "new")\n'
    library = torch / "lib/libTHC.so"

    broken = cutorch(1) | {"CMakeLists.txt": overwriting, "kernel.cu": "#error no"}
    shop.build(shop.source(broken), "--gpu", "sm_61", status=1)
    assert library.read_text() == "old"
    shop.build(shop.source(cutorch(1) | {"CMakeLists.txt": overwriting}), "--gpu", "sm_61")
    assert library.read_text() == "new"
    shop.user.run("undo", "--yes")
    assert library.read_text() == "old"


def test_cutorch_is_not_refused_for_what_ports_mend(shop):
    done = shop.ask(shop.source(cutorch(1)), "--cuda", "12.4", "--dry-run")
    assert done["findings"] == []
    assert [port["name"] for port in done["ports"]] == ["job-count-script"]


def test_a_cmake_project_is_only_built(shop):
    files = cutorch(1)
    files = {
        "CMakeLists.txt": CMAKE.replace("lib/THC/THCGeneral.c", "a.c"),
        "a.c": "",
        "kernel.cu": "",
        "init.lua": files["init.lua"],
    }
    done = shop.ask(shop.source(files))
    assert (Path(done["product"]) / "libcutorch.so").exists()
    assert (done["installed"], done["gpu_code"]["cubin"]) == (False, ["sm_75"])
    shop.env["ONLY_ARCH"] = "90"
    assert "arch-not-in-binary" in shop.build(shop.source(files), "--no-cache", status=1).stdout
