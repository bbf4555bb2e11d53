"""Diagnose the NVIDIA stack of the running Python, by calling the cudamedic program."""

import os
import sys
import traceback
from typing import List, Optional, Union

from ._program import Error, ask, program
from ._report import Finding, Report

__all__ = ["Error", "Finding", "Report", "doctor", "explain", "program"]


def _options(goal: Optional[str], gpu: Optional[str], driver: Optional[str]) -> List[str]:
    given = {"python": sys.executable, "for": goal, "gpu": gpu, "driver": driver}
    return [f"--{name}={value}" for name, value in given.items() if value is not None]


def doctor(
    program: Optional[str] = None,
    *,
    goal: Optional[str] = None,
    gpu: Optional[str] = None,
    driver: Optional[str] = None,
) -> Report:
    """Examine this interpreter, or say whether one module, script or executable can use the GPU.

    `goal="build"` adds what compiling needs. `gpu="sm_86"` and `driver="580.95.05"` assume those.
    """
    named = [] if program is None else ["--", program]
    return Report(ask(["doctor", *_options(goal, gpu, driver), *named]))


def explain(
    log: "Union[str, BaseException, os.PathLike[str]]",
    *,
    goal: Optional[str] = None,
    gpu: Optional[str] = None,
    driver: Optional[str] = None,
) -> Report:
    """Name the cause behind a log's text, an exception, or the file at a `pathlib.Path`."""
    arguments = ["explain", *_options(goal, gpu, driver)]
    if isinstance(log, BaseException):
        log = "".join(traceback.format_exception(type(log), log, log.__traceback__))
    if isinstance(log, str):
        return Report(ask(arguments, log))
    return Report(ask([*arguments, os.path.abspath(log)]))
