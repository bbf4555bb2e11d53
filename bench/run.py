"""Times cudamedic beside a peer for each job, in one run. Usage: run.py [doctor|gpu-code|...]"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
BINARY = ROOT / os.environ.get("CUDAMEDIC", "build/cudamedic")
CACHES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
REAL = Path(os.environ.get("CUDAMEDIC_REAL_CACHE") or CACHES / "cudamedic-real")
FITTING_GPU = ["--gpu", "sm_86", "--driver", "580.95.05"]
GREP = ["grep", "-ciE", "error|fatal|undefined|cannot|failed"]
DISTINCT_ERRORS = """\
src/k{n}.cu({n}): error: identifier "v{n}" is undefined
src/k{n}.cpp:{n}:7: error: 'w{n}' was not declared in this scope
k{n}.o: undefined reference to `launch{n}(float*)'
"""
FAILURE = "nvcc fatal   : Unsupported gpu architecture 'compute_120'\n"
BUILD_STEP = """\
[{n}/90000] /usr/local/cuda-12.4/bin/nvcc -I/home/user/venv/lib/python3.11/site-packages/torch/\
include -c src/kernel_{n}.cu -o kernel_{n}.o --expt-relaxed-constexpr -Werror=return-type -O3 \
-gencode=arch=compute_86,code=sm_86 -DTORCH_EXTENSION_NAME=_C -D_GLIBCXX_USE_CXX11_ABI=1
src/kernel_{n}.cu({n}): warning #177-D: variable "stride" was declared but never referenced
ptxas info    : Used 64 registers, 392 bytes cmem[0], 0 bytes stack frame, 0 bytes spill stores
[{n}/90000] Building CXX object CMakeFiles/ops.dir/src/binding_{n}.cpp.o
epoch {n} loss 0.{n} learning rate 3e-4, 1412.5 samples/s
"""

Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def measure(command: Command, runs: int) -> Cost:
    """The median time and the peak memory, after one run that warms the caches."""
    # Through a pipe, since grep stops at the first match when it writes to /dev/null.
    timed = ["/usr/bin/time", "--quiet", "--format=%M", *command]
    first = subprocess.run(timed, capture_output=True, text=True, check=False)
    if first.returncode not in (0, 1):
        sys.exit(f"{command}: {first.stderr}")
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        subprocess.run(command, capture_output=True, check=False)
        times.append(time.perf_counter() - started)
    return Cost(statistics.median(times), int(first.stderr.split()[-1]) / 1024)


def compare(job: str, ours: Cost, peer: str, theirs: Cost) -> None:
    cells = [f"{cost.seconds * 1000:.1f} ms, {cost.mebibytes:.0f} MiB" for cost in (ours, theirs)]
    ratio = theirs.seconds / ours.seconds
    print(f"| {job} | {cells[0]} | {peer} | {cells[1]} | {ratio:.1f} |", flush=True)


def bench_doctor(_: Path) -> None:
    for name in ("conda-torch-2.10", "pypi-torch", "program-vllm"):
        python = REAL / name / "bin/python"
        doctor: Command = [BINARY, "doctor", "--python", python, *FITTING_GPU]
        ours = measure(doctor, 21)
        theirs = measure([python, "-m", "torch.utils.collect_env"], 5)
        compare(f"`doctor`, {name}", ours, "`collect_env`", theirs)
        # The floor: all the work is done on one core, and half of its time is counted.
        alone = measure(["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *doctor], 21)
        compare("Its floor", alone._replace(seconds=alone.seconds / 2), "`collect_env`", theirs)


def bench_env_doctor(work: Path) -> None:
    """Both without a network, since env-doctor fetches its tables."""
    python, peer = REAL / "pypi-torch/bin/python", REAL / "pypi-env-doctor"
    site = next(peer.glob("lib/*/site-packages"))
    alone = ["unshare", "--map-root-user", "--net", "env", f"HOME={work}"]
    ours = measure([*alone, BINARY, "doctor", "--python", python, *FITTING_GPU], 21)
    theirs = measure([*alone, f"PYTHONPATH={site}", python, peer / "bin/env-doctor", "check"], 5)
    compare("`doctor`, pypi-torch", ours, "`env-doctor check`", theirs)


def bench_version(_: Path) -> None:
    compare("`--version`", measure([BINARY, "--version"], 501), "`true`", measure(["true"], 501))


def bench_symbols(_: Path) -> None:
    library = REAL / "conda-torch-2.10/lib/libtorch_cuda.so"
    ours = measure([BINARY, "trace", library], 21)
    compare("`trace libtorch_cuda.so`", ours, "`ldd -r`", measure(["ldd", "-r", library], 21))


def bench_gpu_code(_: Path) -> None:
    prefix = REAL / "conda-torch-2.10"
    library = prefix / "lib/libtorch_cuda.so"
    theirs = measure([prefix / "bin/cuobjdump", "--list-elf", library], 1)
    ours = measure([BINARY, "trace", library], 21)
    compare("`trace libtorch_cuda.so`", ours, "`cuobjdump --list-elf`", theirs)


def environment_with(count: int, prefix: Path) -> Cost:
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    site = next(prefix.glob("lib/*/site-packages"))
    for number in range(count):
        info = site / f"package{number}-1.0.dist-info"
        info.mkdir()
        (site / f"package{number}").mkdir()
        (info / "RECORD").write_text("".join(f"package{number}/m{n}.py,,\n" for n in range(50)))
    return measure([BINARY, "doctor", "--python", prefix], 11)


def bench_packages(work: Path) -> None:
    few, many = (environment_with(count, work / str(count)) for count in (300, 3000))
    compare("`doctor`, 300 packages", few, "3,000 packages", many)


def through_pipe(path: Path) -> Command:
    return ["sh", "-c", 'cat "$0" | cat', path]


def bench_explain(work: Path) -> None:
    log = work / "build.log"
    with log.open("w") as file:
        step = 0
        while file.tell() < 300_000_000:
            file.write("".join(BUILD_STEP.format(n=n) for n in range(step, step + 1000)))
            step += 1000
        file.write(FAILURE)
    command: Command = [BINARY, "explain", "--no-host", log]
    compare("`explain`, 300 MB", measure(command, 5), "`grep -ciE`", measure([*GREP, log], 5))
    with log.open("w") as file:
        step = 0
        while file.tell() < 300_000_000:
            file.write("".join(DISTINCT_ERRORS.format(n=n) for n in range(step, step + 1000)))
            step += 1000
    theirs = measure([*GREP, log], 5)
    compare("`explain`, 300 MB of distinct errors", measure(command, 5), "`grep -ciE`", theirs)
    relayed = measure([BINARY, "run", "--", "cat", log], 5)
    compare("`run -- cat` of that", relayed, "`cat` into a pipe", measure(through_pipe(log), 5))
    log.write_text(BUILD_STEP.format(n=1) + FAILURE)
    compare("`explain`, 6 lines", measure(command, 51), "`grep -ciE`", measure([*GREP, log], 51))


def bench_run(work: Path) -> None:
    os.environ["CUDAMEDIC_HOME"] = str(work)
    ours = measure([BINARY, "run", "--python", REAL / "conda-torch-2.10", "--", "true"], 21)
    compare("`run -- true`, conda-torch-2.10", ours, "`true`", measure(["true"], 21))


def bench_plan(_: Path) -> None:
    python = REAL / "pypi-torch"
    for specs in ([], ["torch", "tensorrt"], ["jax@0.6", "torch@1.10"]):
        ours = measure([BINARY, "plan", *specs, "--python", python, *FITTING_GPU], 51)
        compare(f"`{' '.join(['plan', *specs])}`", ours, "`true`", measure(["true"], 51))


def real_archives(folder: Path) -> list[Path]:
    """1 GB of NVIDIA's own libraries under xz, since made-up bytes would not cost what they do."""
    if not (folder / "done").exists():
        folder.mkdir(exist_ok=True)
        libraries = REAL / "conda-torch-2.10/targets/x86_64-linux/lib"
        for library in sorted(libraries.glob("lib*.so.*.*")):
            if sum(path.stat().st_size for path in folder.iterdir()) > 1e9:
                break
            archive = folder / f"{library.name.split('.')[0]}.tar.xz"
            command: Command = ["tar", "-cf", archive, "-I", "xz -0 -T0", "--transform=s,^,a/lib/,"]
            subprocess.run([*command, "-C", libraries, library.name], check=True)
        (folder / "done").touch()
    return sorted(folder.glob("*.xz"))


def bench_install(work: Path) -> None:
    redist = work / "cuda/redist"
    redist.mkdir(parents=True)
    manifest = {}
    for archive in real_archives(REAL / "archives"):
        (redist / archive.name).symlink_to(archive)
        digest = subprocess.check_output(["sha256sum", archive], text=True)[:64]
        leaf = {"relative_path": archive.name, "sha256": digest, "size": archive.stat().st_size}
        manifest[archive.name.split(".")[0]] = {"linux-x86_64": leaf}
    (redist / "redistrib_12.9.1.json").write_text(json.dumps(manifest))
    size = sum(path.stat().st_size for path in redist.iterdir()) / 1e9

    serve = [sys.executable, "-u", "-m", "http.server", "--bind", "127.0.0.1", "0"]
    with subprocess.Popen(
        serve, cwd=work, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        assert server.stdout is not None
        url = server.stdout.readline().split("(")[1].split("/)")[0]
        os.environ["CUDAMEDIC_HOME"] = str(work / "home")
        fresh = f"rm -rf {work}/home; mkdir {work}/home; "
        install = f"{BINARY} install --yes --no-verify cuda@12.9 --mirror {url} || exit 2"
        pipes = [
            f"curl -fsS {url}/cuda/redist/{path.name} | tar -xJC {work}/home"
            for path in redist.glob("*.xz")
        ]
        try:
            ours = measure(["sh", "-c", fresh + install], 1)
            theirs = measure(["sh", "-c", fresh + " && ".join(pipes)], 1)
        finally:
            server.terminate()
    compare(f"`install`, {size:.2f} GB from loopback", ours, "`curl \\| tar -xJ`", theirs)


def bench_verify(_: Path) -> None:
    prefix = REAL / "conda-torch-2.10"
    command: Command = [
        "env",
        f"CUDA_HOME={prefix}",
        BINARY,
        "verify",
        "--no-gpu",
        "--python",
        prefix,
    ]
    theirs = measure([prefix / "bin/python", "-m", "torch.utils.collect_env"], 3)
    compare("`verify --no-gpu`, conda-torch-2.10", measure(command, 3), "`collect_env`", theirs)


def bench_fleet(work: Path) -> None:
    """Of real torch environments, each under a name of its own."""
    take: Command = [BINARY, "snapshot", *FITTING_GPU, "--python"]
    names = ("pypi-torch", "pypi-torch-cuda13")
    usual, odd = (json.loads(subprocess.check_output([*take, REAL / name])) for name in names)
    costs = {}
    for start, count in ((0, 2000), (2000, 20000)):
        for number in range(start, count):
            snapshot = odd if number % 100 == 7 else usual
            snapshot["machine"]["hostname"] = f"gpu{number:05}"
            (work / f"{number}.json").write_text(json.dumps(snapshot, separators=(",", ":")))
        costs[count] = measure([BINARY, "fleet", work], 3 if start == 0 else 1)
    compare("`fleet`, 2,000 snapshots", costs[2000], "20,000 snapshots", costs[20000])


BENCHMARKS: dict[str, Callable[[Path], None]] = {
    "doctor": bench_doctor,
    "env-doctor": bench_env_doctor,
    "version": bench_version,
    "symbols": bench_symbols,
    "gpu-code": bench_gpu_code,
    "packages": bench_packages,
    "explain": bench_explain,
    "run": bench_run,
    "plan": bench_plan,
    "install": bench_install,
    "verify": bench_verify,
    "fleet": bench_fleet,
}

if __name__ == "__main__":
    # Or a peer that is written in Python would compile torch anew in every run.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| Job | cudamedic | Peer | Its cost | Peer's time over ours |\n|---|---|---|---|---|")
    for chosen in sys.argv[1:] or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)  # Away from any files, which a bare `plan` would read.
            BENCHMARKS[chosen](Path(folder))
