"""Holds src/ to the layers of docs/architecture.md: a folder includes only those below it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# These are pure functions of a Machine, so that a snapshot can be replayed anywhere.
NEVER_READS = {"diagnose", "environment", "explain", "output", "packaging", "resolve"}
READERS = {
    "build",
    "fleet",
    "journal",
    "loader",
    "os",
    "porting",
    "probe",
    "repair",
    "setup",
    "store",
    "verify",
}
HEAVY_HEADERS = ("CLI/", "nlohmann/", "toml++/", "re2/")
# Our headers that include those.
HEAVY_WRAPPERS = {
    "cli/command_table.hpp",
    "records/json_values.hpp",
    "records/codec.hpp",
    "mcp/tools.hpp",
    "catalog/toml_library.hpp",
    "catalog/toml_row.hpp",
}


def layers() -> list[str]:
    page = (ROOT / "docs/architecture.md").read_text()
    return re.findall(r"^\| `(\w+)/` \|", page, re.MULTILINE)


def objection(source: str, header: str, order: list[str]) -> str | None:
    folder, target = source.split("/")[0], header.split("/")[0]
    if folder not in order:
        return f"docs/architecture.md does not list {folder}/"
    if header.startswith(HEAVY_HEADERS) or header in HEAVY_WRAPPERS:
        is_allowed = source.endswith(".cpp") or source in HEAVY_WRAPPERS
        if not is_allowed:
            return "it is slow to compile, so keep it out of headers"
    if target not in order or target == folder:
        return None
    if order.index(target) < order.index(folder):
        return f"{target}/ lies above {folder}/"
    if folder in NEVER_READS and target in READERS:
        return f"{folder}/ must not read the machine"
    return None


def main() -> int:
    order = layers()
    failed = False
    for path in sorted((ROOT / "src").rglob("*.?pp")):
        source = path.relative_to(ROOT / "src").as_posix()
        for header in re.findall(r'^#include [<"](.+)[>"]', path.read_text(), re.MULTILINE):
            if reason := objection(source, header, order):
                print(f"src/{source} includes {header}: {reason}")
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
