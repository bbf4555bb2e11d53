"""Packs an installed tree as a tarball, a wheel and a deb.

Usage: package.py STAGE TOOLCHAIN OUTPUT
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable
from pathlib import Path

from licences import third_party_licences

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
VERSION = re.findall(r"project\(cudamedic VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
GLIBC = (2, 17)
GLIBC_PARTS = re.compile(r"lib(c|m|dl|rt|util|pthread)\.so\.\d|ld-linux.*")
DEBIAN_NAMES = {"x86_64": "amd64", "aarch64": "arm64"}
DOCUMENTS = "share/doc/cudamedic"


def run(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, env={**os.environ, "LC_ALL": "C"})


def check_portable(binary: Path) -> None:
    """The packages' names promise this."""
    dynamic = run("readelf", "--wide", "--dynamic", "--version-info", binary)
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
    faults = [name for name in needed if not GLIBC_PARTS.fullmatch(name)]
    faults += re.findall(r"\(R(?:UN)?PATH\).*", dynamic)
    versions = re.findall(r"GLIBC_(\d+)\.(\d+)", dynamic)
    faults += [f"glibc {a}.{b}" for a, b in versions if (int(a), int(b)) > GLIBC]
    if faults:
        sys.exit(f"{binary} is not portable: it needs {', '.join(faults)}")


def write_checksums(folder: Path, files: Iterable[Path]) -> None:
    lines = [
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(folder)}\n"
        for path in sorted(files)
        if path.is_file() and path.name != "SHA256SUMS"
    ]
    (folder / "SHA256SUMS").write_text("".join(lines))


def pack_tarball(stage: Path, work: Path, architecture: str, output: Path) -> None:
    name = f"cudamedic-{VERSION}-linux-{architecture}"
    shutil.copytree(stage, work / name)
    write_checksums(work / name, (work / name).rglob("*"))
    fixed = ["--sort=name", "--owner=0", "--group=0", "--numeric-owner"]
    time = f"--mtime=@{os.environ['SOURCE_DATE_EPOCH']}"
    run("tar", *fixed, time, "-C", work, "-czf", output / f"{name}.tar.gz", name)


def pack_wheel(stage: Path, work: Path, architecture: str, output: Path) -> None:
    data, info = (work / f"cudamedic-{VERSION}.{kind}" for kind in ("data", "dist-info"))
    shutil.copytree(stage / "bin", data / "scripts")
    shutil.copytree(stage / "share", data / "data/share")
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "python/cudamedic", work / "cudamedic", ignore=skipped)
    info.mkdir()
    (info / "METADATA").write_text(
        f"Metadata-Version: 2.1\nName: cudamedic\nVersion: {VERSION}\n"
        f"Summary: {PROJECT['description']}\nLicense: {PROJECT['license']}\n"
        f"Description-Content-Type: text/markdown\n\n{(ROOT / PROJECT['readme']).read_text()}"
    )
    # pip before 20.3 knows only the second name.
    tags = "".join(
        f"Tag: py3-none-{name}_{architecture}\n" for name in ("manylinux_2_17", "manylinux2014")
    )
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: cudamedic\nRoot-Is-Purelib: false\n{tags}"
    )
    run(sys.executable, "-m", "wheel", "pack", "--dest-dir", output, work)


def pack_deb(stage: Path, work: Path, architecture: str, output: Path) -> None:
    usr = work / "usr"
    shutil.copytree(stage, usr)
    # Debian's zsh looks in a folder of its own.
    (usr / "share/zsh/site-functions").rename(usr / "share/zsh/vendor-completions")
    (usr / DOCUMENTS / "LICENSE").rename(usr / DOCUMENTS / "copyright")
    run("gzip", "-9n", usr / "share/man/man1/cudamedic.1")
    size = sum(path.stat().st_size for path in usr.rglob("*") if path.is_file())
    (work / "DEBIAN").mkdir()
    (work / "DEBIAN/control").write_text(
        f"Package: cudamedic\nVersion: {VERSION}\nArchitecture: {DEBIAN_NAMES[architecture]}\n"
        f"Maintainer: The cudamedic project\nInstalled-Size: {size // 1024}\n"
        "Depends: libc6 (>= 2.17)\nRecommends: ca-certificates\n"
        f"Section: utils\nPriority: optional\nDescription: {PROJECT['description']}\n"
    )
    work.chmod(0o755)
    # Older releases of dpkg cannot read zstd.
    run("dpkg-deb", "--root-owner-group", "-Zxz", "--build", work, output)


def main(stage: Path, toolchain: Path, output: Path) -> None:
    os.umask(0o022)
    os.environ.setdefault("SOURCE_DATE_EPOCH", str(int((ROOT / "CMakeLists.txt").stat().st_mtime)))
    check_portable(stage / "bin/cudamedic")
    (stage / DOCUMENTS).mkdir(parents=True, exist_ok=True)
    for name in ("README.md", "CHANGELOG.md", "LICENSE"):
        shutil.copy(ROOT / name, stage / DOCUMENTS)
    shutil.copytree(ROOT / "docs", stage / DOCUMENTS / "docs", dirs_exist_ok=True)
    (stage / DOCUMENTS / "THIRD_PARTY_LICENSES").write_text(third_party_licences(toolchain))
    run("chmod", "-R", "u=rwX,go=rX", stage)

    output.mkdir(parents=True, exist_ok=True)
    for earlier in output.glob("cudamedic*"):
        earlier.unlink()
    for pack in (pack_tarball, pack_wheel, pack_deb):
        with tempfile.TemporaryDirectory() as work:
            pack(stage, Path(work), toolchain.name, output)
    loose = {
        "cudamedic": "bin/cudamedic",
        "cudamedic.1": "share/man/man1/cudamedic.1",
        "cudamedic.bash": "share/bash-completion/completions/cudamedic",
        "cudamedic.fish": "share/fish/vendor_completions.d/cudamedic.fish",
        "_cudamedic": "share/zsh/site-functions/_cudamedic",
        "THIRD_PARTY_LICENSES": f"{DOCUMENTS}/THIRD_PARTY_LICENSES",
    }
    for name, path in loose.items():
        shutil.copy(stage / path, output / name)
    write_checksums(output, output.iterdir())
    print((output / "SHA256SUMS").read_text(), end="")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:4]))
