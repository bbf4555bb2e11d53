"""The rows of data/components/, for tests that stand in for a package index."""

import tomllib

from support.command import PROJECT

TARGETS = (35, 37, 50, 60, 70, 75, 80, 86, 90, 100, 120)


def releases(name):
    path = PROJECT / f"data/components/{name}.toml"
    return tomllib.loads(path.read_text())["releases"]["rows"]


TORCH = releases("torch")


def torch_builds(version):
    return [row for row in TORCH if version in row["versions"]]


def torch_code(version, cuda):
    low, high = next(row for row in torch_builds(version) if row["prefers"]["cuda"] == cuda)["sm"]
    return [f"sm_{sm}" for sm in TARGETS if low <= sm <= high]
