"""The action's script, with the variables that action.yml gives it, and its annotations."""

import hashlib
import platform
import re
import subprocess

import pytest

from support.command import BINARY, PROJECT, cudamedic
from support.images import saved_image
from support.workshop import write_files

ACTION = (PROJECT / "action.yml").read_text()
HOSTILE = (
    "##[add-mask]x\n::stop-commands::x\n"
    "nvcc fatal : Unsupported gpu architecture 'compute_30' 100%0A::error::x ##[group]y\n"
)


def annotations(text):
    """Each line's level and message, unescaped as the runner does."""
    found = [re.fullmatch(r"::(\w+) title=cudamedic::(.*)", line) for line in text.splitlines()]
    assert all(found), text
    return [(item[1], item[2].replace("%0A", "\n").replace("%25", "%")) for item in found]


@pytest.fixture
def action(tmp_path):
    def run(ref="main", server="", **inputs):
        inputs = {"program": BINARY} | inputs
        wired = re.findall(r"(INPUT_\w+): \$\{\{ inputs\.(\w+) }}", ACTION)
        assert inputs.keys() <= {name for _, name in wired}
        env = {variable: str(inputs.get(name, "")) for variable, name in wired} | {
            "PATH": f"{tmp_path}/bin:/usr/bin:/bin",
            "RUNNER_TEMP": str(tmp_path / "a temp"),
            "GITHUB_ACTION_PATH": str(PROJECT),
            "GITHUB_SERVER_URL": server,
            "ACTION_REPOSITORY": "owner/cudamedic",
            "ACTION_REF": ref,
        }
        command = ["bash", "-c", re.search(r"run: '(.*)'", ACTION)[1]]
        return subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(("driver", "status"), [("580.95.05", 0), ("470.256.02", 1)])
def test_an_image_is_checked_for_a_named_gpu(action, m, tmp_path, driver, status):
    m.builder()
    docker = '#!/bin/sh\n[ "$1 $2 $4 $5" = "save --output -- a:1" ] && cp saved.tar "$3"\n'
    write_files(tmp_path, {"saved.tar": saved_image(m), "bin/docker": docker})
    for image in ("saved.tar", "a:1"):
        done = action(image=image, gpu="sm_86", driver=driver)
        assert done.returncode == status, done.stderr
        errors = [text for level, text in annotations(done.stdout) if level == "error"]
        assert [text.split(":")[0] for text in errors] == ["error[driver-too-old]"] * status
    assert list((tmp_path / "a temp/cudamedic").iterdir()) == []


def test_a_log_stays_text(action, tmp_path):
    write_files(tmp_path, {"$(touch x).log": HOSTILE})
    done = action(log="$(touch x).log")
    assert done.returncode == 0
    [(level, text)] = annotations(done.stdout)
    assert level == "error"
    assert "arch-unsupported-by-toolkit" in text
    assert "100%0A::error::x ## [group]y" in text
    assert not (tmp_path / "x").exists()


def test_a_missing_log_fails_the_step(action):
    done = action(log="absent.log")
    assert done.returncode != 0
    assert "absent.log: No such file" in done.stderr


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_release_is_downloaded_and_checked(action, mirror, is_whole):
    name, program = f"cudamedic-linux-{platform.machine()}", b'#!/bin/sh\necho ran "$@"\n'
    place = "owner/cudamedic/releases/download/v1.2.3"
    mirror.put(f"{place}/{name}", program + (b"" if is_whole else b"#"))
    mirror.put(f"{place}/SHA256SUMS", f"{hashlib.sha256(program).hexdigest()}  {name}\n")
    done = action("v1.2.3", mirror.url, program="", strict="true")
    assert ("ran doctor --annotations --strict" in done.stdout) == is_whole
    assert (done.returncode == 0) == is_whole


def test_a_release_needs_its_version_as_its_tag():
    version = cudamedic("--version").stdout.split()[1]
    script = PROJECT / "scripts/dist/check_tag.sh"
    assert [subprocess.run([script, tag]).returncode for tag in (f"v{version}", "v9")] == [0, 1]


def test_the_issue_form_asks_for_a_command_that_runs(tmp_path):
    form = (PROJECT / "integrations/github/gpu-problem.yml").read_text()
    [line] = re.findall(r"^ +cudamedic (.*)", form, re.MULTILINE)
    write_files(tmp_path, {"build.log": HOSTILE})
    assert "arch-unsupported-by-toolkit" in cudamedic(*line.split(), cwd=tmp_path).stdout
