"""Every write of every journaled fix, and of its recovery, fails in turn or is the last."""

import itertools
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.broken import BREAKAGES
from support.command import cudamedic


class Rig:
    def __init__(self, m, breakage, faults):
        self.m, self.faults = m, faults
        self.fix = ["fix", "--yes", *breakage(m)]
        self.old = self.state()
        m.run(*self.fix)
        self.new = self.state()
        assert self.new != self.old
        self.reset()

    def state(self):
        cache = ["/sbin/ldconfig", "-p", "-r", self.m.root]
        return self.m.contents(), subprocess.run(cache, capture_output=True).stdout

    def reset(self):
        assert self.m.run("undo", "--yes").returncode == 0
        assert self.state() == self.old
        shutil.rmtree(self.m.env["CUDAMEDIC_HOME"])

    def spoil(self, arguments, fault, at):
        """Whether the command got as far as that call."""
        env = {**self.m.env, "LD_PRELOAD": str(self.faults), "FAULT": fault, "FAULT_AT": str(at)}
        statuses = (0, 1, 3, -signal.SIGKILL)
        done = cudamedic(*arguments, "--root", self.m.root, env=env, statuses=statuses)
        return "struck" in done.stderr

    def recover(self):
        """Whatever is neither wholly old nor wholly new is on record, and the next run ends it."""
        if any(Path(self.m.env["CUDAMEDIC_HOME"]).rglob("*.pending")):
            assert self.m.run("undo", "--yes").returncode == 0
            assert self.state() == self.old
        else:
            assert self.state() in (self.old, self.new)


@pytest.mark.parametrize("fault", ["fail", "full", "kill"])
@pytest.mark.parametrize("breakage", BREAKAGES)
def test_fix(m, faults, breakage, fault):
    rig = Rig(m, breakage, faults)
    for at in itertools.count(1):
        if not rig.spoil(rig.fix, fault, at):
            break
        rig.recover()
        rig.reset()
    assert at > 8
    assert rig.state() == rig.new


@pytest.mark.parametrize("fault", ["fail", "full", "kill"])
@pytest.mark.parametrize("breakage", BREAKAGES)
def test_taking_back(m, faults, breakage, fault):
    """Recovery and `undo` are one procedure."""
    rig = Rig(m, breakage, faults)
    for at in itertools.count(1):
        m.run(*rig.fix)
        if not rig.spoil(["undo", "--yes"], fault, at):
            break
        rig.recover()
        rig.reset()
    assert at > 4
    assert rig.state() == rig.old


def test_next_fix_recovers_first(m, faults):
    rig = Rig(m, BREAKAGES[0], faults)
    at = next(
        at for at in range(1, 500) if rig.spoil(rig.fix, "kill", at) and rig.state() != rig.old
    )
    assert rig.state() != rig.new, at
    assert "interrupted" in m.run(*rig.fix).stdout
    assert rig.state() == rig.new
