"""Installing from manifests, and the commands that know the store."""

import json
import os
import shutil
import stat
from pathlib import Path

import pytest

from support import releases
from support.command import ids
from support.double import failures
from support.user import GPU


def test_a_stack_is_one_toolkit(stocked):
    stocked.install("cuda@12.4", "cudnn@9")
    assert stocked.default() == {"cuda": "12.4.1", "cudnn": "9.1.0"}
    said = stocked.shell(
        'nvcc; cat $CUDA_HOME/include/cudnn.h; ls $CUDA_HOME/lib64; echo "$LD_LIBRARY_PATH"'
    )
    for part in (
        "release 12.4",
        "for CUDA 12",
        "libcudnn.so.9",
        "libcudart.so",
        "/stacks/cuda-12.4",
    ):
        assert part in said
    assert (stocked.store / "current/lib64/libcudnn.so").resolve().name == "libcudnn.so.9.1.0"
    assert next(stocked.store.glob("parts/cudnn*/lib/libcudnn.so.9")).is_symlink()


def test_the_driver_and_the_profilers_stay_out(stocked):
    stocked.install("cuda@12.4")
    assert {path.split("/")[2] for path in stocked.mirror.downloads()} == {
        "cuda_nvcc",
        "cuda_cudart",
        "libcublas",
    }
    stocked.install("cuda@12.4", "--with", "profilers,debuggers")
    assert (stocked.store / "current/bin/cuda-gdb").exists()
    assert (stocked.store / "current/bin/ncu").exists()
    assert not [path for path in stocked.mirror.downloads() if "nvidia" in path or "fabric" in path]


@pytest.mark.parametrize(
    ("spec", "version"),
    [("cuda", "12.4.1"), ("cuda@12", "12.4.1"), ("cuda@12.4.0", "12.4.0"), ("cuda<12.4", "12.1.1")],
)
def test_the_newest_that_the_source_has(stocked, spec, version):
    stocked.install(spec)
    assert stocked.default() == {"cuda": version}


def test_a_version_that_the_source_lacks_names_those_it_has(stocked):
    said = stocked.install("cuda@12.6", statuses=(1,)).stderr
    assert "no CUDA 12.6" in said
    assert "12.4.1" in said
    assert not stocked.mirror.downloads()


def test_a_library_joins_the_default_stack(stocked):
    stocked.install("cuda@12.1")
    stocked.install("cudnn@8")
    stocked.install("cuda@12.1")
    assert stocked.default() == {"cuda": "12.1.1", "cudnn": "8.9.7"}
    stocked.install("cudnn@9")
    assert stocked.default() == {"cuda": "12.1.1", "cudnn": "9.1.0"}
    assert len(stocked.mirror.downloads()) == 5
    machine = stocked.ask("list")["machine"]
    assert [t["version"] for t in machine["toolkits"] if str(stocked.store) in t["path"]] == [
        "12.1"
    ]
    own = [lib["version"] for lib in machine["libraries"] if str(stocked.store) in lib["path"]]
    assert sorted(own) == ["8.9.7", "9.1.0"]


def test_a_library_alone_needs_no_toolkit_at_the_source(stocked):
    shutil.rmtree(stocked.mirror.root / "cuda")
    assert "left out" in stocked.install("cudnn@9", "--gpu", "sm_61").stdout
    assert stocked.default() == {"cudnn": "9.1.0"}


def test_use_moves_one_link(stocked):
    stocked.install("cuda@12.1")
    stocked.install("cuda@12.4", "cudnn@9")
    before = stocked.contents()
    assert "--yes" in stocked.run("use", "cuda@12.1", statuses=(2,)).stderr
    stocked.run("use", "cuda@12.1", "--yes")
    assert [path.name for path, now in stocked.contents().items() if now != before[path]] == [
        "current"
    ]
    assert "release 12.1" in stocked.shell("nvcc")
    assert "release 12.4" in stocked.shell("nvcc", "--cuda", "12.4")
    assert "cuda@12.1.1" in stocked.run("use", "cuda@11", "--yes", statuses=(2,)).stderr
    stocked.run("use", "system", "--yes")
    assert stocked.default() == {}


def test_a_shell_loses_the_stack_that_it_had(stocked):
    stocked.install("cuda@12.4", "cudnn@9")
    stocked.env |= stocked.ask("env")["set"]
    assert stocked.ask("env")["set"] == {}
    stocked.install("cuda@12.1")
    assert "cuda-12.4" not in stocked.shell("env")


def test_remove_frees_room_and_undo_brings_it_back(stocked):
    stocked.install("cuda@12.1")
    first = stocked.contents()
    stocked.install("cuda@12.4", "cudnn@9")
    second = stocked.contents()
    stocked.run("remove", "cudnn", "--yes")
    assert stocked.default() == {"cuda": "12.4.1"}
    stocked.run("remove", "cuda@12.4", "--yes")
    assert stocked.contents() == first
    stocked.mirror.faults[""] = 500
    for _ in range(2):
        stocked.run("undo", "--yes")
    assert stocked.contents() == second
    stocked.run("undo", "--yes")
    assert stocked.contents() == first
    stocked.run("undo", "--yes")
    assert stocked.contents() == {}


def test_a_damaged_part_is_unpacked_again(stocked):
    stocked.install("cuda@12.4")
    whole = stocked.contents()
    (stocked.store / "current/bin/nvcc").resolve().unlink()
    stocked.install("cuda@12.4")
    assert stocked.contents() == whole


def test_undo_takes_a_mirror(stocked):
    stocked.install("cuda@12.4", "--no-cache")
    stocked.run("remove", "cuda", "--yes")
    stocked.env["CUDAMEDIC_MIRROR"] = "http://127.0.0.1:1"
    stocked.run("undo", "--yes", statuses=(3,))
    assert stocked.contents() == {}
    stocked.run("undo", "--yes", "--mirror", stocked.mirror.url)
    assert stocked.default() == {"cuda": "12.4.1"}


def test_every_missing_library_is_named_at_once(stocked):
    said = stocked.install("cuda@12.4", "tensorrt@8.6", "nccl", statuses=(1,)).stderr
    assert "TensorRT 8.6.1" in said
    assert "NCCL" in said
    assert "cuDNN" not in said


def test_a_second_install_asks_no_host(stocked):
    stocked.install("cuda@12.4", "cudnn@9.1")
    stocked.run("remove", "cuda", "--yes")
    stocked.mirror.requests.clear()
    stocked.install("cuda@12.4", "cudnn@9.1")
    stocked.run("install", "cuda@12.4", "--no-verify", *GPU)
    assert stocked.mirror.requests == []


def test_the_cache_serves_when_the_source_is_gone(stocked):
    stocked.install("cuda")
    stocked.run("remove", "cuda", "--yes")
    stocked.env["CUDAMEDIC_MIRROR"] = "http://127.0.0.1:1"
    assert "unreachable" in " ".join(stocked.install("cuda").stdout.split())
    assert stocked.default() == {"cuda": "12.4.1"}


def test_download_only_then_offline(stocked):
    assert "--download-only" in stocked.install("cuda", "--offline", statuses=(3,)).stderr
    stocked.install("cuda", "cudnn", "--download-only")
    assert not stocked.store.exists()
    stocked.mirror.requests.clear()
    stocked.install("cuda", "cudnn", "--offline")
    assert stocked.default() == {"cuda": "12.4.1", "cudnn": "9.1.0"}
    assert stocked.mirror.requests == []


def test_clean_and_no_cache_leave_no_download(stocked):
    stocked.install("cuda@12.1")
    assert stocked.ask("clean", "--yes")["freed"] > 40_000
    stocked.install("cuda@12.4", "--no-cache")
    assert not any(stocked.contents(stocked.cache).values())
    assert "release 12.4" in stocked.shell("nvcc")


def test_runtime_only(stocked):
    stocked.install("cuda@12.4", "cudnn@9", "--runtime-only")
    assert not [
        path for path in stocked.contents() if path.suffix in (".h", ".a") or path.name == "nvcc"
    ]
    assert "libcudnn.so.9" in stocked.shell('ls "${LD_LIBRARY_PATH%%:*}"')
    stocked.install("cuda@12.4")
    assert "release 12.4" in stocked.shell("nvcc")


def test_a_prefix_is_a_toolkit_that_others_can_read_and_move(stocked, tmp_path):
    prefix = tmp_path / "it's a cuda"
    old = os.umask(0o077)
    try:
        stocked.install("cuda@12.4", "cudnn@9", "--prefix", prefix)
    finally:
        os.umask(old)
    for path in [prefix, *prefix.rglob("[!.]*")]:
        assert path.is_symlink() or path.stat().st_mode & stat.S_IROTH, path
    assert stocked.default() == {}
    moved = prefix.rename(tmp_path / "moved")
    assert os.access(moved / "bin/nvcc", os.X_OK)
    assert (moved / "include/cudnn.h").exists()
    assert "release 12.4" in stocked.shell("nvcc", "--prefix", moved)


def test_the_variable_makes_a_prefix_too(stocked, tmp_path):
    stocked.env["CUDAMEDIC_PREFIX"] = str(tmp_path / "shared")
    stocked.install("cuda@12.4")
    assert os.access(tmp_path / "shared/bin/nvcc", os.X_OK)


def test_a_prefix_that_holds_other_things_is_refused(stocked):
    (stocked.work / "parts/mine").mkdir(parents=True)
    assert "empty" in stocked.install("cuda", "--prefix", ".", statuses=(2,)).stderr
    assert (stocked.work / "parts/mine").exists()


@pytest.mark.parametrize(("flags", "status"), [((), 2), (("--dry-run",), 0)])
def test_it_shows_sizes_and_the_licence_and_asks_first(stocked, flags, status):
    done = stocked.run("install", "cuda@12.4", *flags, statuses=(status,))
    assert "KiB from NVIDIA" in done.stdout
    assert "eula" in done.stdout
    assert ("--yes" in done.stderr) == (status == 2)
    assert not list(stocked.home.iterdir())
    assert not stocked.mirror.downloads()


def test_the_checks_at_the_end(stocked):
    done = stocked.ask("install", "--yes", "cuda@12.4", "cudnn@9", *GPU)
    # The stand-ins satisfy doctor, and can compile nothing. tests/real has stacks that can.
    assert (done["exit"], done["applied"], done["findings"]) == (1, True, [])
    assert "toolkit.build" in failures(done)
    assert Path(done["path"], "bin/nvcc").exists()
    files = releases.cudnn("9.2.0") | {
        "include/cudnn_version.h": releases.cudnn("9.1.0")["include/cudnn_version.h"]
    }
    stocked.mirror.manifest("cudnn", "9.2.0", {"cudnn": [("12", files)]})
    done = stocked.ask("install", "--yes", "cudnn@9.2", *GPU)
    assert done["exit"] == 1
    assert "cudnn-version-mismatch" in ids(done)


@pytest.mark.parametrize(
    ("is_jetson", "platform"), [(False, "linux-sbsa"), (True, "linux-aarch64")]
)
def test_arm_servers_and_jetsons_get_their_own_archives(user, m, is_jetson, platform):
    m.jetson("R36 (release), REVISION: 4.0")
    if not is_jetson:
        m.remove("/etc/nv_tegra_release")
    platforms = ("linux-x86_64", "linux-sbsa", "linux-aarch64")
    user.mirror.manifest("cuda", "12.6.3", releases.toolkit("12.6.3"), platforms)
    user.run("install", "--yes", "--root", m.root, "cuda@12.6")
    assert {path.split("/")[3] for path in user.mirror.downloads()} == {platform}


def test_a_folder_can_be_the_mirror(stocked):
    stocked.install("cuda@12", "--mirror", stocked.mirror.root)
    assert stocked.default() == {"cuda": "12.4.1"}
    assert stocked.mirror.requests == []


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY", "ALL_PROXY"])
def test_proxy_variables(stocked, variable):
    stocked.env[variable] = stocked.mirror.url
    stocked.install("cuda@12.4", "--mirror", "http://127.0.0.1:1")
    assert stocked.default() == {"cuda": "12.4.1"}


def test_a_store_of_format_1_opens(user):
    shutil.copytree(Path(__file__).with_name("samples") / "store-1", user.store, symlinks=True)
    assert user.default() == {"cuda": "12.4.1", "cudnn": "9.1.0"}
    record = next(user.store.glob("parts/cudnn*.json"))
    record.write_text(json.dumps({"format": 2}))
    assert "newer" in str(user.ask("doctor")["unchecked"])
    assert "newer" in user.run("remove", "cuda", "--yes", statuses=(2,)).stderr
    user.run("clean", "--yes")
    assert record.with_suffix("").exists()
