"""Fuzzes each target for a while, from the files that the tests make.

Usage: run.py SECONDS [TARGET...]. What fails lands in tests/fuzz/finds, where it is a unit test.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tomllib

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[1]
WORK = PROJECT / "build-fuzz"
SEEDING_TESTS = [
    "rules",
    "survey",
    "sharing/test_contexts.py",
    "install/test_project.py",
    "setting_up/test_setup_formats.py",
]
LARGEST_SEED = 40_000
SEED_NAMES = {
    "elf": ["*.so", "*.so.*"],
    "fatbin": [],
    "loader-cache": ["ld.so.cache"],
    "package-records": [
        *["status", "RECORD", "METADATA", "conda-meta/*", "*.list", "*.sources", "*.h"],
        *["version.py", "requirements*.txt", "*.yml", "*.gpg"],
    ],
    "projects": [
        *["pyproject.toml", "pixi.*", "pylock.toml", "*.lock", "Pipfile", "setup.*", "README*"],
        *["Dockerfile", "install*.sh"],
    ],
    "startup-files": [
        *[".*rc", ".*profile", "profile.d/*", "*.fish", "environment", "*.service"],
        *["*.service.d/*", "kernel.json"],
    ],
    "logs": [],
    "mcp": [],
    "sources": ["*.h", "*.py", "*.cu", "CMakeLists.txt"],
    "manifests": ["redistrib_*", "index.html", "cudamedic.*", "parts/*.json", "stacks/*.json"],
    "snapshots": ["*snapshot*.json"],
}


def add_seed(target, data):
    folder = WORK / "corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


def gather_files(folder):
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if path.is_symlink() or not path.is_file() or path.stat().st_size > LARGEST_SEED:
                continue
            for target, patterns in SEED_NAMES.items():
                if any(map(path.match, patterns)) and os.access(path, os.R_OK):
                    add_seed(target, data := path.read_bytes())
                    if (start := data.find(b"\x50\xed\x55\xba")) >= 0:
                        add_seed("fatbin", data[start : start + 400])


def gather_seeds():
    with tempfile.TemporaryDirectory() as folder:
        tests = [PROJECT / "tests" / name for name in SEEDING_TESTS]
        command = [sys.executable, "-m", "pytest", "-n", "auto", "-k", "not near-miss"]
        subprocess.run([*command, "--basetemp", folder, *tests], check=True)
        gather_files(folder)
    gather_files(PROJECT / "tests/install/samples")
    add_seed("projects", (PROJECT / "tests/setting_up/samples/setup-lock-1.json").read_bytes())
    add_seed("manifests", (PROJECT / "tests/repair/samples/journal-1.json").read_bytes())
    for target, texts in tomllib.loads((HERE / "seeds.toml").read_text()).items():
        for text in texts:
            add_seed(target, text.encode())
    for file in (PROJECT / "data/signatures").glob("*.toml"):
        for signature in tomllib.loads(file.read_text())["signature"]:
            add_seed("logs", signature["samples"][0].encode())
    # Before glibc 2.32 the loader's cache was in both forms at once.
    for form in ("old", "compat"):
        with tempfile.TemporaryDirectory() as root:
            Path(root, "etc").mkdir()
            Path(root, "lib").mkdir()
            for seed in sorted((WORK / "corpus/elf").iterdir())[:9]:
                Path(root, f"lib/lib{seed.name[:4]}.so").write_bytes(seed.read_bytes())
            subprocess.run(["/sbin/ldconfig", "-r", root, "-c", form], capture_output=True)
            add_seed("loader-cache", Path(root, "etc/ld.so.cache").read_bytes())


def fuzz(target, seconds):
    finds = HERE / "finds" / target
    finds.mkdir(parents=True, exist_ok=True)
    limits = [f"-max_total_time={seconds}", "-timeout=10", "-malloc_limit_mb=512"]
    command = [WORK / "tests/fuzzer", *limits, f"-artifact_prefix={finds}/"]
    log = WORK / f"{target}.log"
    with log.open("w") as file:
        done = subprocess.run(
            [*command, WORK / "corpus" / target], env={"FUZZ_TARGET": target}, stderr=file
        )
    last = log.read_text(errors="replace").splitlines()[-1]
    print(
        f"{target}: {last}" if done.returncode == 0 else f"{target}: FAILED, see {log}", flush=True
    )
    return done.returncode == 0


if __name__ == "__main__":
    if not (WORK / "corpus").exists():
        gather_seeds()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(lambda target: fuzz(target, sys.argv[1]), sys.argv[2:] or SEED_NAMES)
    sys.exit(not all(results))
