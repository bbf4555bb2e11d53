"""The tables of data/, read as src/catalog reads them."""

from pathlib import Path
from typing import Any

import tomllib

from .report import BadInput
from .versions import Version, parse, satisfies

Row = dict[str, Any]


def load(path: Path, *keys: str) -> Row:
    try:
        table = tomllib.loads(path.read_text())
    except ValueError as error:
        raise BadInput(f"{path}: {error}") from error
    for key in keys:
        if key not in table:
            raise BadInput(f"{path} has no `{key}`")
    table.pop("source", None)
    return table


class Tables:
    def __init__(self, folder: Path) -> None:
        self.cuda = load(
            folder / "cuda.toml", "release", "late_target", "header_clash", "ccbin_variable_since"
        )
        self.apis: list[Row] = load(folder / "apis.toml", "api")["api"]
        chips = load(folder / "gpus.toml", "chip")["chip"]
        self.chip_targets = {int(chip["capability"].replace(".", "")) for chip in chips}
        self.frameworks: dict[str, list[Row]] = {}
        self.libraries: dict[str, list[Row]] = {}
        by_kind = {"framework": self.frameworks, "library": self.libraries}
        for path in sorted(folder.glob("components/*.toml")):
            component = load(path, "kind")
            if component["kind"] in by_kind:
                by_kind[component["kind"]][path.stem] = component["releases"]["rows"]

    def cuda_release(self, version: Version) -> Row | None:
        rows: list[Row] = self.cuda["release"]
        return next((row for row in rows if parse(row["version"]) == version[:2]), None)

    def supports(self, release: Row, sm: int) -> bool:
        lowest, highest = release["sm"]
        return bool(lowest <= sm <= highest) and all(
            satisfies(parse(release["version"]), late["versions"])
            for late in self.cuda["late_target"]
            if late["sm"] == sm
        )

    def library_majors(self, name: str, version: Version) -> set[int]:
        """The major versions of CUDA for which a library's release is listed."""
        return {
            parse(row["needs"]["cuda"])[0]
            for row in self.libraries.get(name, [])
            if version[:3] in map(parse, row["versions"])
        }
