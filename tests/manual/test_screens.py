"""The exact text that a user sees. UPDATE_SCREENS=1 rewrites the files in screens/."""

import os
import re
from pathlib import Path

import manual_scenes as scenes
import pytest

SCREENS = Path(__file__).with_name("screens")
SCREEN_HEIGHT = 24
HEALTHY = {
    "doctor": (scenes.healthy, "doctor"),
    "list": (scenes.healthy, "list"),
    "trace": (scenes.healthy, "trace torch"),
    "plan": (scenes.healthy, "plan torch@2.4"),
    "fix": (scenes.healthy, "fix"),
    "diff": (scenes.snapshots, "diff good.json good.json"),
    "run": (scenes.installed, "run -- true"),
    "verify": (scenes.gpu_double, "verify --only toolkit,cublas"),
    "setup": (scenes.cloned_on_ampere, "setup --dry-run"),
}
OTHERS = {
    "help": (scenes.own_home, "--help"),
    "doctor-error": (scenes.wrong_cuda_home, "doctor --for build"),
    "doctor-program": (scenes.cpu_server, "doctor llama-server"),
    "explain": (scenes.healthy, "explain build.log"),
    "fix-plan": (scenes.old_copies, "fix --dry-run"),
    "trace-verbose": (scenes.healthy, "trace torch --verbose"),
    "fleet": (scenes.snapshots, "fleet snapshots/"),
}


@pytest.mark.parametrize("name", HEALTHY | OTHERS)
def test_a_screen(request, name):
    scene, arguments = (HEALTHY | OTHERS)[name]
    stage = scenes.Stage(request)
    scene(stage)
    # A long folder name would change where the lines wrap, so it is made the home.
    stage.env |= {"HOME": str(stage.folder)} if name == "setup" else {}
    seen = stage.run(f"cudamedic {arguments}").stdout
    assert max(map(len, seen.splitlines())) <= 80
    assert name not in HEALTHY or len(seen.splitlines()) < SCREEN_HEIGHT
    # These two differ between the machines that run the tests.
    seen = re.sub(r"-[0-9a-f]{6};", "-HASH;", seen)
    seen = re.sub(r"3\.\d+: /usr/bin/python\S*", "VERSION: PATH", seen)
    file = SCREENS / f"{name}.txt"
    if os.environ.get("UPDATE_SCREENS"):
        file.write_text(seen)
    assert seen == file.read_text()
