"""Whatever goes wrong, the active stack stays as it was, and a rerun finishes."""

import itertools
import json
import shutil
import signal
import tarfile
import time

import pytest

from support import releases
from support.mirror import Link, tarball
from support.user import GPU

PATIENT, IMPATIENT = "100", "2"


@pytest.fixture
def active(stocked):
    stocked.install("cuda@12.1")
    stocked.before = stocked.contents()
    # Only a test that waits for a stall lowers it: a busy machine stalls healthy downloads too.
    stocked.env["CUDAMEDIC_STALL_SECONDS"] = PATIENT
    return stocked


def rerun_finishes(user):
    assert user.default() == {"cuda": "12.1.1"}
    assert user.before.items() <= user.contents().items()
    user.mirror.faults = {}
    user.env["CUDAMEDIC_STALL_SECONDS"] = PATIENT
    user.install("cuda@12.4")
    assert "release 12.4" in user.shell("nvcc")
    assert len(list(user.store.glob("parts/*"))) == 4


@pytest.mark.parametrize(
    ("path", "fault", "status", "words"),
    [
        ("libcublas", "corrupt", 1, "SHA-256"),
        ("libcublas", "endless", 1, "more than"),
        ("libcublas", 404, 1, "404"),
        ("libcublas", 403, 3, "403"),
        ("libcublas", 503, 3, "503"),
        ("libcublas", "empty", 3, "cut short"),
        (".json", "endless", 1, "longer than"),
        (".json", "cut", 3, "cut short"),
        (".json", "stall", 3, "stalled"),
    ],
)
def test_a_bad_server(active, path, fault, status, words):
    active.mirror.faults[path] = fault
    if fault == "stall":
        active.env["CUDAMEDIC_STALL_SECONDS"] = IMPATIENT
    said = active.install("cuda@12.4", statuses=(status,)).stderr.splitlines()[-1]
    assert words in said
    assert path in said
    assert active.contents() == active.before
    rerun_finishes(active)


@pytest.mark.parametrize(
    "faults", [["cut", "cut", "cut", "cut"], [503, "cut", 429], ["cut", "no-ranges"], ["stall"]]
)
def test_retries_go_on_from_where_it_stopped(active, faults):
    active.mirror.faults["libcublas"] = list(faults)
    if "stall" in faults:
        active.env["CUDAMEDIC_STALL_SECONDS"] = IMPATIENT
    active.install("cuda@12.4")
    starts = [
        start for path, start in active.mirror.requests if "libcublas-linux-x86_64-12.4" in path
    ]
    assert starts == sorted(starts)
    assert starts[-1] > 10_000


def test_a_refused_range_starts_again(active):
    active.mirror.faults["libcublas"] = ["cut", 416]
    active.install("cuda@12.4")
    starts = [
        start for path, start in active.mirror.requests if "libcublas-linux-x86_64-12.4" in path
    ]
    assert [start > 0 for start in starts] == [False, True, False]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_download_resumes(active, number):
    active.mirror.faults["libcublas"] = "stall"
    first = active.start_install("cuda@12.4")
    assert active.mirror.has_stalled.wait(120)
    if number == signal.SIGKILL:
        assert "another cudamedic" in active.install("cuda@12.4", statuses=(3,)).stderr
    # The other archives are renamed as they finish, so only the stalled one is watched.
    manifest = json.loads((active.mirror.root / "cuda/redist/redistrib_12.4.1.json").read_text())
    stalled = f"archives/{manifest['libcublas']['linux-x86_64']['sha256']}.partial"
    while not any(path.stat().st_size > 10_000 for path in active.cache.glob(stalled)):
        assert first.poll() is None
        time.sleep(0.01)
    first.send_signal(number)
    said = first.communicate()[1]
    assert first.returncode == -number
    assert ("interrupted" in said) == (number == signal.SIGINT)
    rerun_finishes(active)
    assert [start for path, start in active.mirror.requests if "libcublas" in path][-1] > 10_000


@pytest.mark.parametrize("suffix", ["", ".partial"])
def test_a_spoilt_cache_is_fetched_anew(active, suffix):
    active.install("cuda@12.4", "--download-only")
    for path in list(active.cache.glob("archives/*")):
        path.unlink()
        path.with_name(path.name + suffix).write_bytes(b"rot")
    rerun_finishes(active)


def edit_manifest(user, **leaf):
    path = user.mirror.root / "cuda/redist/redistrib_12.4.1.json"
    whole = json.loads(path.read_text())
    whole["libcublas"]["linux-x86_64"] |= leaf
    path.write_text(json.dumps(whole))


@pytest.mark.parametrize(
    ("leaf", "status", "words"),
    [
        ({"relative_path": "../../../x.tar.xz"}, 1, "unsafe path"),
        ({"relative_path": "http://127.0.0.1:1/x.tar.xz"}, 1, "unsafe path"),
        ({"sha256": "../../x"}, 1, "no SHA-256"),
        ({"sha256": None}, 1, "no SHA-256"),
        ({"size": str(1 << 50)}, 3, "not enough space"),
        ({"size": str((1 << 63) - 1)}, 3, "not enough space"),
    ],
)
def test_a_bad_manifest_stops_it_before_any_download(active, leaf, status, words):
    edit_manifest(active, **leaf)
    active.mirror.requests.clear()
    assert words in active.install("cuda@12.4", statuses=(status,)).stderr
    assert not active.mirror.downloads()


@pytest.mark.parametrize("text", ["<html>Sign in</html>", "[" * 100_000, "", "[]"], ids=range(4))
def test_a_manifest_that_is_none(active, text):
    active.mirror.put("cuda/redist/redistrib_12.4.1.json", text)
    assert "redistrib_12.4.1.json" in active.install("cuda@12.4", statuses=(1,)).stderr


def entry(name, **fields):
    made = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(made, field, value)
    return made


def hostile_archives(outside):
    far = "../" * 20 + str(outside)
    sparse = tarfile.TarInfo("a/bomb")
    sparse.size = 1 << 32
    return {
        "dots": (tarball({f"a/{far}/new": "x"}), "escape"),
        "absolute": (tarball({f"{outside}/new": "x"}), "escape"),
        "through a link": (tarball({"a/lib/x": Link(str(outside)), "a/lib/x/new": "x"}), "escape"),
        "relative link": (tarball({"a/lib/x": Link(far)}), "escape"),
        "hard link": (
            tarball({}, extra=[entry("a/x", type=tarfile.LNKTYPE, linkname=f"{outside}/old")]),
            "escape",
        ),
        "device": (tarball({}, extra=[entry("a/x", type=tarfile.CHRTYPE)]), "device"),
        "pipe": (tarball({}, extra=[entry("a/x", type=tarfile.FIFOTYPE)]), "pipe"),
        "setuid": (tarball({}, extra=[entry("a/bin/x", mode=0o4755)]), "setuid"),
        "setgid": (tarball({}, extra=[entry("a/bin/x", mode=0o2755)]), "setgid"),
        "bomb": (sparse.tobuf() + bytes(2048), "512 MiB"),
        "cut": (tarball({"a/x": bytes(range(256)) * 4000})[:-200], "damaged"),
        "no archive": (b"<html>Sign in</html>" * 100, "damaged"),
    }


@pytest.mark.parametrize("kind", hostile_archives("/x"))
def test_a_hostile_archive_is_refused(active, tmp_path, kind):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "old").write_text("mine")
    archive, words = hostile_archives(outside)[kind]
    active.mirror.manifest("cuda", "12.4.1", {**releases.toolkit("12.4.1"), "libcublas": archive})
    assert words in active.install("cuda@12.4", statuses=(1,)).stderr
    assert active.contents() == active.before
    assert active.contents(outside) == {outside / "old": b"mine"}


def test_no_chain_of_links_leads_out(active):
    links = {
        "a/lib/self": Link("."),
        "a/lib/deep/up": Link(".."),
        "a/lib/deep/up/out": Link("../../x"),
        "a/lib/y": Link("self/self/../../include"),
    }
    active.mirror.manifest(
        "cuda", "12.4.1", {**releases.toolkit("12.4.1"), "libcufft": tarball(links)}
    )
    active.install("cuda@12.4")
    part = next(active.store.glob("parts/cuda-12.4*/"))
    assert all(path.resolve().is_relative_to(part) for path in active.contents(part))


def test_a_password_in_the_mirror_is_not_shown(active):
    active.mirror.faults["libcublas"] = 404
    done = active.install(
        "cuda@12.4", "--mirror", active.mirror.url.replace("//", "//ada:secret@"), statuses=(1,)
    )
    assert "secret" not in done.stdout + done.stderr


@pytest.mark.parametrize("fault", ["fail", "full", "kill"])
@pytest.mark.parametrize("command", ["install", "remove", "undo"])
def test_every_write_fails_in_turn(user, faults, tmp_path, command, fault):
    for label in ("12.1.1", "12.4.1"):
        files = releases.toolkit(label)
        user.mirror.manifest(
            "cuda", label, {"cuda_nvcc": {**files["cuda_nvcc"], "include/cuda.h": ""}}
        )
    user.install("cuda@12.1")
    arguments = ["install", "--no-verify", "cuda@12.4", *GPU]
    if command != "install":
        user.install("cuda@12.4")
        arguments = ["remove", "cuda@12.4"] if command == "remove" else ["undo"]
    old = user.contents(user.store / "current")
    saved = shutil.copytree(user.home, tmp_path / "saved", symlinks=True)
    user.run(*arguments, "--yes")
    new, whole = user.contents(user.store / "current"), user.contents()

    for at in itertools.count(1):
        shutil.rmtree(user.home)
        shutil.copytree(saved, user.home, symlinks=True)
        user.env |= {"LD_PRELOAD": str(faults), "FAULT": fault, "FAULT_AT": str(at)}
        done = user.run(*arguments, "--yes", statuses=(0, 3, -signal.SIGKILL))
        del user.env["LD_PRELOAD"]
        if "struck" not in done.stderr:
            break
        assert user.contents(user.store / "current") in (old, new), at
        assert (user.store / "current/bin/nvcc").exists(), at
        history = user.ask("undo", "--list")["history"]
        if command != "undo" or history[-1]["state"] != "undone":
            user.run(*arguments, "--yes", statuses=(0, 2) if command == "remove" else (0,))
        user.run("clean", "--yes")
        assert user.contents() == whole, at
    assert at > 8
