"""On random machines and requests, what `plan` chooses is what `doctor` finds healthy."""

import os
import random

import pytest

from support.command import ids
from support.machine import PCI_IDS
from support.tables import torch_code

DRIVERS = {
    "Tesla K80": ["418.87.00", "470.256.02"],
    "GeForce GTX 1080": ["390.46", "440.33.01", "470.82.01", "535.104.05", "580.95.05"],
    "GeForce RTX 2070": ["418.39", "450.80.02", "525.60.13", "570.86.10", "620.70.06"],
    "A100-SXM4-40GB": ["450.80.02", "515.65.01", "550.54.15", "595.58.03"],
    "GeForce RTX 3090": ["460.32.03", "535.104.05", "580.95.05"],
    "H100 80GB HBM3": ["525.85.12", "575.57.08", "610.43.02"],
    "GeForce RTX 5090": ["570.124.06", "580.65.06"],
}
SPECS = {
    "cuda": ["", "", "@10", "@11", "@11.4", "@11.8", "@12", "@12.4", "@13"],
    "cudnn": ["", "", "@7", "@8", "@9"],
    "tensorrt": ["", "", "@7", "@8", "@10"],
    "torch": ["", "", "@1.7", "@1.13", "@2.1", "@2.6", "@2.8"],
    "tensorflow": ["", "@2.4", "@2.10", "@2.16"],
}


@pytest.mark.parametrize("seed", range(int(os.environ.get("PLAN_CASES", "120"))))
def test_a_plan_passes_doctor(m, seed):
    dice = random.Random(seed)
    gpu = dice.choice(list(PCI_IDS))
    m.workstation(gpu, dice.choice(DRIVERS[gpu]), is_open="5090" in gpu)
    m.glibc(dice.choice(["2.27" if "5090" in gpu else "2.17", "2.27", "2.35", "2.39"]))
    m.remove("/usr/bin/g++-11")
    m.gcc(dice.choice(["7", "9", "11", "13", "15"]))
    specs = [
        name + dice.choice(SPECS[name]) for name in dice.sample(list(SPECS), dice.randint(1, 3))
    ]

    plan = m.ask("plan", *specs)
    if plan["stack"] is None:
        assert plan["reasons"]
        # Some have no nearest change but to do without a component.
        plan = m.ask("plan", *plan["nearest"] or ["cuda"])
    assert plan["stack"], (specs, plan["reasons"])
    stack = {name: piece["version"] for name, piece in plan["stack"].items()}

    home = m.toolkit(stack["cuda"])
    m.gcc(stack.get("gcc", "5"))
    m.build_tools()
    python = m.python()
    if plan["stack"].get("cudnn", {}).get("from") == "store":
        m.cudnn(stack["cudnn"])
    if "tensorrt" in stack:
        m.tensorrt(stack["tensorrt"])
    if "torch" in stack:
        cuda = plan["stack"]["torch"]["cuda"]
        python.torch(stack["torch"], cuda, code=torch_code(stack["torch"], cuda))
    m.ldconfig(f"{home}/lib64")
    m.env |= m.ask("env")["set"]
    assert ids(m.ask("doctor", "--for", "build"), "error") == [], (specs, stack)
