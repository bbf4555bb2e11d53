"""Finds and runs the program that was installed with this package."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any, Dict, List

# The loader and Python read these once, so a later change to os.environ does not affect them.
READ_AT_START = ("LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONHOME", "PYTHONNOUSERSITE", "PYTHONPATH")


class Error(Exception):
    """cudamedic could not answer. `code` is such as "usage" or "bad-input"."""

    def __init__(self, message: str, code: str = "unfinished") -> None:
        super().__init__(message)
        self.code = code


def program() -> str:
    """The path of the cudamedic program."""
    site = Path(os.path.abspath(__file__)).parents[1]
    # The first is for `pip install --target`, the second for PREFIX/lib/pythonX.Y/site-packages.
    for prefix in (site, site.parent.parent.parent):
        if (prefix / "bin/cudamedic").is_file():
            return str(prefix / "bin/cudamedic")
    raise Error(f"the cudamedic program is not beside {site}; install the wheel again")


def effective_environment() -> Dict[str, str]:
    entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    at_start = dict(entry.split("=", 1) for entry in entries if "=" in entry)
    # setproctitle, which vLLM and Ray call, writes over that file.
    if "PATH" not in at_start:
        return dict(os.environ)
    variables = {name: value for name, value in os.environ.items() if name not in READ_AT_START}
    variables.update({name: at_start[name] for name in READ_AT_START if name in at_start})
    return variables


def ask(arguments: List[str], log: str = "") -> Dict[str, Any]:
    done = subprocess.run(
        [program(), "--json", *arguments],
        input=log.encode(errors="replace"),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=effective_environment(),
    )
    if not done.stdout:
        raise Error(f"cudamedic ended with status {done.returncode}, and no answer")
    answer: Dict[str, Any] = json.loads(done.stdout)
    if "error" in answer:
        raise Error(answer["error"]["message"], answer["error"]["code"])
    return answer
