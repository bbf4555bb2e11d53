"""Runs the built binary."""

import json
import os
import shlex
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
BINARY = PROJECT / os.environ.get("CUDAMEDIC", "build/cudamedic")
# What scripts/fetch-test-tools.sh installs.
TEST_TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cudamedic-test"
# Without these two powers, root is refused by a file's mode like anyone else.
AS_ORDINARY_USER = ["/usr/bin/setpriv", "--bounding-set=-dac_override,-dac_read_search"]


def ordinary_user():
    return AS_ORDINARY_USER if os.geteuid() == 0 else []


def cudamedic(*arguments, env=None, stdin=b"", cwd=None, statuses=(0, 1, 2, 3), limit=120):
    """The finished process. `env` is its whole environment."""
    # ASan insists on being the first library, and some tests set LD_PRELOAD.
    env = {"ASAN_OPTIONS": "verify_asan_link_order=0:exitcode=70", **(env or {})}
    env["UBSAN_OPTIONS"] = "exitcode=70"
    command = [*ordinary_user(), BINARY, *arguments]
    done = subprocess.run(
        command, env=env, input=stdin, cwd=cwd, capture_output=True, timeout=limit
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode in statuses, done.stderr
    return done


def private_mounts():
    """The start of a command that runs as root, with mounts of its own."""
    return ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]


def answer(*arguments, **options):
    """What the command prints with --json, and its exit code under "exit"."""
    done = cudamedic(*arguments, "--json", **options)
    assert done.returncode in (0, 1), done.stderr
    document = json.loads(done.stdout)
    assert document["schema"] == 1
    return {**document, "exit": done.returncode}


def ids(document, *severities):
    severities = severities or ("error", "warning")
    return [finding["id"] for finding in document["findings"] if finding["severity"] in severities]


def told(finding):
    """All that a finding says, as one text."""
    return "\n".join([finding["message"], *finding["evidence"], finding["fix"]])


def too_wide(text):
    """The lines over 80 columns, except those that hold one word of a command."""
    wide = [line for line in text.splitlines() if len(line) > 80]
    return [line for line in wide if len(shlex.split(line.removesuffix(" \\"), comments=True)) > 1]
