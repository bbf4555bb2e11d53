"""That every port has a sample. tests/real/test_ports.py compiles them."""

import re
from collections import Counter

from support.ports import PORTS, SAMPLES, files_of, name_of, sample_of

KINDS = {
    "c++": r".*\.(c|cc|cpp|cu|cuh|h|hpp)",
    "python": r".*\.pyx?",
    "setup": r"(setup|build.*)\.py",
    "cmake": r"CMakeLists\.txt|.*\.cmake",
    "make": r"Makefile|.*\.(mk|sh|rockspec)",
}


def is_used(port, text):
    """Roughly what the scan asks: comments count here, and {arg} need not be balanced."""
    patterns = [port["uses"]] if "uses" in port else [edit["old"] for edit in port["edits"]]
    return any(re.search(each.replace("{arg}", "[^;]+?"), text, re.M) for each in patterns)


def test_names_are_unique():
    counts = Counter(port["name"] for port in PORTS)
    assert [name for name, count in counts.items() if count > 1] == []


def test_ports_and_samples_pair_up():
    assert sorted(map(name_of, SAMPLES.iterdir())) == sorted(port["name"] for port in PORTS)


def test_each_sample_uses_what_its_port_mends():
    def matches(port):
        kinds = "|".join(KINDS[kind] for kind in port.get("files", ["c++"]))
        files = [path for path in files_of(sample_of(port)) if re.fullmatch(kinds, path.name)]
        return any(is_used(port, path.read_text()) for path in files)

    assert [port["name"] for port in PORTS if not matches(port)] == []
