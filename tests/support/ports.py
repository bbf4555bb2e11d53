"""The ports of data/ports, and their samples."""

import re

import tomllib

from support.command import PROJECT

SAMPLES = PROJECT / "tests/ports/samples"
PORTS = [
    port
    for path in sorted((PROJECT / "data/ports").glob("*.toml"))
    for port in tomllib.loads(path.read_text())["port"]
]


def name_of(sample):
    return sample.name if sample.is_dir() else sample.stem


def sample_of(port):
    """The file or folder that is named after the port."""
    found = [path for path in SAMPLES.iterdir() if name_of(path) == port["name"]]
    assert len(found) == 1, f"{port['name']} needs one sample in {SAMPLES}"
    return found[0]


def files_of(sample):
    return sorted(p for p in sample.rglob("*") if p.is_file()) if sample.is_dir() else [sample]


def needs_of(sample):
    """What a file's first line asks for in place of the current stack: "// needs: gcc-14"."""
    firsts = (re.match(r"(?://|#) needs: (.*)", path.read_text()) for path in files_of(sample))
    return [need for first in firsts if first for need in first[1].split(", ")]
