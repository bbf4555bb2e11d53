"""What is beyond a stated limit is refused by name, in little memory; what is within it works."""

import gzip
import os
import subprocess

import pytest

from support.command import BINARY

DEEP_JSON = "[" * 200_000
DEEP_KEY = ".".join(["a"] * 200_000) + " = 1\n"
PROJECT_FILE = 'needs = ["cuda@12.4"]\n'
HUGE = object()


def capped(folder, *arguments):
    # The sanitized build reserves terabytes of addresses, and is many times slower.
    is_sanitized = "sanitize" in str(BINARY)
    cap = [] if is_sanitized else ["prlimit", f"--as={400 << 20}"]
    env = {"HOME": folder, "JUPYTER_PATH": folder, "PATH": "/usr/bin:/bin"}
    command = [*cap, BINARY, *arguments]
    options = {"capture_output": True, "text": True, "timeout": 600 if is_sanitized else 60}
    return subprocess.run(command, cwd=folder, env=env, **options)


@pytest.mark.parametrize(
    ("name", "content", "command", "cause"),
    [
        ("cudamedic.toml", HUGE, "plan", "larger than 16 MiB"),
        ("cudamedic.toml", DEEP_KEY, "plan", "more than 1000 dots"),
        ("cudamedic.toml", "needs = " + DEEP_JSON, "plan", "nested"),
        ("cudamedic.lock", HUGE, "plan", "larger than 16 MiB"),
        ("cudamedic.lock", DEEP_JSON, "plan", "nest"),
        ("requirements.txt", HUGE, "plan requirements.txt", "larger than 32 MiB"),
        ("requirements.txt", "a\n" * 4_000_000, "plan requirements.txt", "20000 entries"),
        ("r.txt", "".join(f"-r {n}\n" for n in range(19_000)), "plan r.txt", "256 files"),
        ("environment.yml", "a: " + DEEP_JSON, "plan environment.yml", "nest"),
        ("node.json", HUGE, "doctor --from node.json", "8 MiB"),
        ("node.json", gzip.compress(b" " * (50 << 20), 1), "doctor --from node.json", "8 MiB"),
        ("node.json", '{"schema":' + DEEP_JSON, "doctor --from node.json", "nest"),
        ("kernels/k/kernel.json", HUGE, "doctor --kernel k", "larger than 1 MiB"),
        ("kernels/k/kernel.json", DEEP_JSON, "doctor --kernel k", "nest"),
        (".config/cudamedic/data/cuda.toml", HUGE, "doctor", "larger than 2 MiB"),
        (".config/cudamedic/data/cuda.toml", DEEP_KEY, "doctor", "more than 1000 dots"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_beyond_a_limit(tmp_path, name, content, command, cause):
    (tmp_path / "cudamedic.toml").write_text(PROJECT_FILE)
    path = tmp_path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if content is HUGE:
        path.touch()
        os.truncate(path, 40 << 30)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    done = capped(tmp_path, *command.split())
    assert done.returncode == 2, done.stderr
    assert path.name in done.stderr
    assert cause in done.stderr


def test_files_just_within_their_limits(tmp_path):
    (tmp_path / "blank.txt").write_text("\n" * 8_000_000 + "torch==2.4.0\n")
    assert "2.4.0" in capped(tmp_path, "plan", "blank.txt").stdout
    (tmp_path / "deep.yml").write_text(f"a: {'[' * 31}{']' * 31}\ndependencies: [pytorch=2.4.0]\n")
    assert "2.4.0" in capped(tmp_path, "plan", "deep.yml").stdout


def test_pin_files_that_include_too_many(tmp_path):
    for number in range(300):
        (tmp_path / f"{number}.txt").write_text(f"-r {number + 1}.txt\n")
    (tmp_path / "300.txt").write_text("torch==2.4.0\n")
    assert "more than 256 files" in capped(tmp_path, "plan", "0.txt").stderr
    assert "2.4.0" in capped(tmp_path, "plan", "100.txt").stdout


@pytest.mark.skipif("sanitize" in str(BINARY), reason="the sanitizer needs unlimited addresses")
def test_the_answer_is_the_same_where_no_thread_can_start(m):
    python = m.builder()
    python.extension("fused", needs=["libgone.so.1"], gpu_code=["sm_50"])
    command = [BINARY, "doctor", "--json", "--root", m.root]
    free, limited = (
        subprocess.run([*limit, *command], env=m.env, capture_output=True, timeout=60).stdout
        for limit in ([], ["/usr/bin/prlimit", f"--as={400 << 20}"])
    )
    assert b"fused" in free
    assert limited == free


@pytest.mark.skipif("sanitize" in str(BINARY), reason="the sanitizer needs unlimited addresses")
def test_a_library_too_large_to_map_is_not_called_damaged(m, tmp_path):
    m.library("/opt/app.so")
    os.truncate(m.root / "opt/app.so", 1 << 30)
    done = capped(tmp_path, "trace", "/opt/app.so", "--root", m.root)
    assert (done.returncode, "out of memory" in done.stderr) == (3, True)
