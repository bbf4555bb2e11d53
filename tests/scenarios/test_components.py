"""A framework is one data file: the manual's example is all that these tests add."""

import re

import pytest

from support.command import PROJECT


@pytest.fixture
def folder(m, tmp_path):
    [example] = re.findall(r"```toml\n(.*?)```", (PROJECT / "docs/components.md").read_text(), re.S)
    (tmp_path / "data/components").mkdir(parents=True)
    (tmp_path / "data/components/sparrow.toml").write_text(example)
    m.env["CUDAMEDIC_DATA"] = str(tmp_path / "data")
    return tmp_path / "data"


@pytest.mark.parametrize(
    ("gpu", "version", "cuda"), [("sm_86", "2.0", "12.4"), ("sm_61", "1.0", "11.8")]
)
def test_it_is_planned(m, folder, gpu, version, cuda):
    plan = m.ask("plan", "sparrow", "--gpu", gpu)
    assert plan["stack"]["sparrow"]["version"] == version
    assert plan["stack"]["cuda"]["version"] == cuda
    assert plan["commands"] == [f"pip install sparrow=={version}"]


def test_it_is_found_diagnosed_and_cured(m, folder):
    m.workstation(driver="470.256.02")
    m.python().package("sparrow", "2.0", "sparrow", {"version.py": "cuda_version = '12.4'\n"})
    [finding] = m.ask("doctor")["findings"]
    assert finding["id"] == "driver-too-old"
    assert finding["commands"] == ["/home/ada/venv/bin/python3 -m pip install sparrow==1.0"]


def test_a_misspelt_key_is_refused(m, folder):
    (folder / "components/sparrow.toml").write_text('title = "S"\nkind = "framework"\nalias = []\n')
    done = m.run("doctor")
    assert done.returncode == 2
    assert "sparrow.toml: line 3: unknown key 'alias'" in done.stderr


def test_a_table_that_became_components_says_where_it_went(m, folder):
    (folder / "frameworks.toml").write_text("")
    done = m.run("doctor")
    assert done.returncode == 2
    assert "components/" in done.stderr


def test_a_venv_sees_the_toolkit_of_its_base(m):
    m.workstation()
    m.python("/opt/conda", kind="conda", active=False)
    m.toolkit("12.1", "/opt/conda", active=False)
    m.python().torch()
    m.build_tools()
    m.remove("/home/ada/venv/bin/python3")
    m.link("/home/ada/venv/bin/python3", "/opt/conda/bin/python3.11")
    [finding] = m.ask("doctor", "--for", "build")["findings"]
    assert "export CUDA_HOME=/opt/conda" in finding["commands"]
    assert not any(line.startswith(("conda", "export PATH")) for line in finding["commands"])
