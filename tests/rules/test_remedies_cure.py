"""On random broken machines, the printed remedies pass `plan`, keep what they can, and cure."""

import copy
import os
import random

import pytest
from packaging.specifiers import SpecifierSet

from support.command import told
from support.machine import Machine
from support.rules import check_advice
from support.tables import TORCH
from support.world import TORCHVISION, World, has_wheel, torch_pin

DRIVERS = {
    "Tesla K80": ["470.256.02", "535.104.05"],
    "GeForce GTX 1080": ["470.82.01", "535.104.05", "580.95.05", "595.58.03"],
    "GeForce RTX 2070": ["470.82.01", "525.60.13", "570.86.10", "580.95.05"],
    "GeForce RTX 3090": ["470.256.02", "535.104.05", "550.54.15", "580.95.05"],
    "H100 80GB HBM3": ["525.85.12", "575.57.08", "610.43.02"],
    "GeForce RTX 5090": ["550.54.15", "570.124.06", "580.65.06"],
}
SYSTEMS = [("ubuntu", "22.04", "debian"), ("ubuntu", "24.04", "debian"), ("debian", "12")]
TOOLKITS = ["11.8", "12.1", "12.4", "12.8", "13.0"]


def random_world(dice):
    gpu = dice.choice(list(DRIVERS))
    world = World(
        gpu=gpu,
        driver=dice.choice([*DRIVERS[gpu], *DRIVERS[gpu], None]),
        is_open="5090" in gpu,
        distribution=dice.choice(SYSTEMS),
        compilers=dice.sample(["11", "12", "13", "15"], dice.randint(1, 2)),
        toolkits=dice.sample(TOOLKITS, dice.randint(0, 2)),
        kind=dice.choice(["venv", "uv"]),
    )
    row = dice.choice([row for row in TORCH if has_wheel(row) and row["versions"][0] > "2"])
    version = dice.choice(row["versions"])
    cuda = dice.choice([row["prefers"]["cuda"]] * 3 + [None])
    world.packages["torch"] = (version, cuda)
    if dice.random() < 0.5:
        every = [item["versions"][-1] for item in TORCHVISION[-25:]]
        fitting = [item for item in every if version in SpecifierSet(torch_pin(item))]
        world.packages["torchvision"] = (dice.choice([*fitting * 2, dice.choice(every)]), cuda)
    if dice.random() < 0.15:
        version, major = dice.choice([("0.4.30", "12"), ("0.6.2", "12"), ("0.8.0", "13")])
        world.packages = {"jax": (version, None)}
        world.plugins = dice.choice([{}, {major: version}])
    if dice.random() < 0.2:
        world.variables["CUDA_HOME"] = "/usr/local/cuda-10.2"
    return world


def examine(world, folder, goal):
    m = Machine(folder)
    world.build(m)
    report = m.ask("doctor", "--for", goal)
    return m, [finding for finding in report["findings"] if finding["severity"] != "note"]


def is_advisory(finding):
    """A toolkit of another minor release than torch's, or one that nothing uses, is left alone."""
    about_toolkit = finding["id"] in ("toolkit-framework-mismatch", "driver-too-old")
    return about_toolkit and finding["subject"] == "cuda" and finding["severity"] == "warning"


@pytest.mark.parametrize("seed", range(int(os.environ.get("REMEDY_CASES", "100"))))
def test_the_remedies_cure(tmp_path, seed):
    dice = random.Random(seed)
    goal = dice.choice(["run", "build"])
    for attempt in range(100):
        world = random_world(dice)
        m, findings = examine(world, tmp_path / f"broken-{attempt}", goal)
        if findings:
            break

    cured = copy.deepcopy(world)
    for finding in findings:
        check_advice(finding)
        if not finding["commands"] and not finding["shortcut"]:
            # Giving up is right only where `plan` finds no stack either.
            assert not m.ask("plan", *world.packages)["stack"], (world, finding)
            return
        for line in finding["commands"] or [finding["shortcut"]]:
            cured.run(line, m.env)
    after, left = examine(cured, tmp_path / "cured", goal)
    story = "\n".join([str(world), *(item["fix"] for item in findings), "LEFT", *map(told, left)])
    assert all(map(is_advisory, left)), story

    for finding in findings:
        if finding["specs"]:
            assert after.ask("plan", *finding["specs"])["stack"], (finding["specs"], story)
    for name in {"torch", "jax"} & set(world.packages):
        version = world.packages[name][0]
        if after.ask("plan", f"{name}@{version}")["stack"]:
            assert cured.packages[name][0] == version, story
