"""Logs as people have them give the same answer."""

import gzip
import random
import textwrap

import pytest

from support.command import answer, cudamedic, ids

LOGS = {
    "arch-unsupported-by-toolkit": "[2/9] nvcc -c a.cu\n"
    "nvcc fatal   : Unsupported gpu architecture 'compute_89'\nninja: build stopped.\n",
    "cudnn-not-found-by-build": "CMake Error at Caffe2Config.cmake:96 (message):\n"
    "  Your installed Caffe2 version uses\n  cuDNN but I cannot find the\n  cuDNN libraries.\n\n"
    "-- Configuring incomplete, errors occurred!\n",
    "source-incompatible": "a.cpp:9:3: error: 'AT_CHECK' was not declared in this scope\n",
    "toolkit-framework-mismatch": "RuntimeError:\nThe detected CUDA version (12.4) mismatches the "
    "version that was used to compile\nPyTorch (11.8). Please make sure to use the same.\n",
}


def prefixed(prefix):
    return lambda log: textwrap.indent(log, prefix, lambda _: True).encode()


FORMS = {
    "crlf": lambda log: log.replace("\n", "\r\n").encode(),
    "cr": lambda log: log.replace("\n", "\r").encode(),
    "progress": lambda log: ("10%\r50%\r" + log).encode(),
    "bom": lambda log: log.encode("utf-8-sig"),
    "utf-16": lambda log: log.encode("utf-16"),
    "utf-16-be": lambda log: log.encode("utf-16-be"),
    "invalid": lambda log: b"\xff\xc0 caf\xe9\n" + log.encode() + b"\xe2\x80",
    "zeros": lambda log: b"before the crash\n" + bytes(3000) + log.encode(),
    "colour": lambda log: log.replace(" ", "\x1b[01;31m\x1b[K \x1b[0m").encode(),
    "curly": lambda log: log.replace(" '", " \u2018").replace("'", "\u2019").encode(),
    "hard-spaces": lambda log: log.replace(" ", "\u00a0").encode(),
    "markdown": lambda log: f"It fails:\n```text\n{log}```\nAny idea?".encode(),
    "gzip": lambda log: gzip.compress(log.encode()),
    "gzip-utf-16": lambda log: gzip.compress(log.encode("utf-16")),
    "two-gzips": lambda log: gzip.compress(log[:40].encode()) + gzip.compress(log[40:].encode()),
    "text-after-gzip": lambda log: gzip.compress(b"yesterday\n") + log.encode(),
    "padded-gzip": lambda log: gzip.compress(log.encode()) + bytes(70_000),
    "cut-gzip": lambda log: gzip.compress(log.encode())[:-6],
    "after-a-huge-line": lambda log: b"x" * 3_000_000 + b" " + log.encode(),
    "quoted": prefixed("> "),
    "pip": prefixed("      "),
    "github": prefixed("build (3.11)\tCompile\t2025-03-01T10:11:12.1234567Z "),
    "docker": prefixed("#14 23.45 "),
    "compose": prefixed("trainer-1  | "),
    "journald": prefixed("Mar  1 10:11:12 node7 sh[812]: "),
    "mpi": prefixed("[1,3]<stderr>:"),
    "torchrun": prefixed("[rank3]: "),
    "pdsh": prefixed("node01: "),
    "ray": prefixed("(Worker pid=71) "),
    "pasted-colour": lambda log: log.replace(" ", "^[[31m ^[[39m").encode(),
    "html": lambda log: log.replace("'", "&#39;").encode(),
}


def explained(log):
    return answer("explain", "-", "--no-host", stdin=log)


@pytest.mark.parametrize("form", FORMS)
def test_same_answer(form):
    for cause, log in LOGS.items():
        [plain] = explained(log.encode())["findings"]
        [found] = explained(FORMS[form](log))["findings"]
        assert (found["id"], found["facts"]) == (cause, plain["facts"])


@pytest.mark.parametrize("back", range(0, 33000, 4099))
def test_line_numbers_across_pieces(back):
    count = ((256 << 10) - back) // 10
    log = b"123456789\n" * count + LOGS["arch-unsupported-by-toolkit"].encode() + b"end\n" * 99999
    report = explained(log)
    assert report["findings"][0]["line_number"] == count + 2
    assert report["lines"] == log.count(b"\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_other_scripts_are_kept(encoding):
    line = "/项目/é😀.cpp:9:3: error: 'AT_CHECK' was not declared in this scope"
    [found] = explained(f"{line}\r\n".encode(encoding))["findings"]
    assert found["line"] == line


def test_noise_does_not_use_up_the_places():
    noise = "".join(f"x{n}.so: undefined symbol: plain_{n}\nKeyError: {n}\n" for n in range(3000))
    log = noise + "/e/site-packages/fused/_C.so: undefined symbol: _ZN3c105ErrorC2Ev\n"
    assert ids(explained(log.encode())) == ["extension-abi-mismatch"]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"\x7fELF\x02\x01\x01", "cudamedic trace"),
        (random.Random(1).randbytes(5000), "binary"),
        (bytes(5000), "binary"),
        (b"\x89PNG\r\n", "picture"),
        (b"\x1f\x8b\x08\x00" + b"\xff" * 50, "gzip"),
    ],
    ids=["elf", "random", "zeros", "png", "bad-gzip"],
)
def test_refused(content, named, tmp_path):
    (tmp_path / "log").write_bytes(content)
    done = cudamedic("explain", tmp_path / "log")
    assert (done.returncode, done.stdout) == (2, "")
    assert named in done.stderr


@pytest.mark.parametrize(("name", "named"), [("absent", "No such file"), (".", "Is a directory")])
def test_unreadable(name, named, tmp_path):
    done = cudamedic("explain", tmp_path / name)
    assert done.returncode == 2
    assert named in done.stderr


def test_log_text_stays_text():
    log = (
        "\x1b]0;title\x07/a'$(b)/libcusparse.so: undefined symbol: __nvJitLinkCreate_12_4 \x9b2J\b"
    )
    shown = cudamedic("explain", "--no-host", stdin=log.encode()).stdout
    assert "library-shadowed" in shown
    assert all(character.isprintable() for character in shown.replace("\n", ""))
    assert max(map(len, shown.splitlines())) <= 80


def own_signatures(folder, text, encoding="utf-8"):
    (folder / "signatures").mkdir()
    (folder / "signatures/site.toml").write_text(text, encoding)
    return {"CUDAMEDIC_DATA": str(folder)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_own_signatures_may_be_any_toml(encoding, tmp_path):
    text = (
        "  [[ signature ]]\r\nname = 'site'\nfix = '''\n[[signature]] café'''\n"
        "'keys' = [\n  'no accelerator', # 'short'\n]\npattern = 'no accelerator'\n"
        "rank = 'specific'\ncauses = ['gpu-not-visible']\n"
    )
    env = own_signatures(tmp_path, text, encoding)
    report = answer("explain", "--no-host", stdin=b"job has no accelerator", env=env)
    assert report["findings"][0]["fix"].endswith(" café")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "no [[signature]]"),
        ("[[signature]]\nname = 'a'\n", "signature 1: 'keys' is missing"),
        ("[[signature]]\nkeys = ['short']\n", "under 8 bytes"),
        ("[[signature]]\nkeys = ['long enough']\n\nname = \n", "line 4"),
    ],
)
def test_a_mistake_in_own_signatures_is_named(text, named, tmp_path):
    env = own_signatures(tmp_path, text)
    said = cudamedic("explain", "--no-host", stdin=b"a log", env=env, statuses=(2,)).stderr
    assert "site.toml" in said
    assert named in said
