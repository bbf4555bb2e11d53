"""`plan` on made-up machines."""

import pytest


def versions(m, *arguments):
    done = m.ask("plan", *arguments)
    assert done["exit"] == 0, done["reasons"]
    assert all(piece["why"] for piece in done["stack"].values())
    return {name: piece["version"] for name, piece in done["stack"].items()}


def refusal(m, *arguments):
    done = m.ask("plan", *arguments)
    assert (done["exit"], done["stack"]) == (1, None)
    assert 1 < len(done["reasons"]) < 7
    return done


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        ("--gpu sm_61 --driver 580.95.05", {"cuda": "12.9", "cudnn": "9.10.2"}),
        ("--gpu sm_61,sm_86", {"cuda": "12.9", "cudnn": "9.10.2"}),
        ("--gpu sm_86 --driver 535.104.05", {"cuda": "12.2"}),
        ("--gpu sm_86 --driver 580.95.05", {"cuda": "13.0", "cudnn": "9.29.0"}),
        ("--gpu sm_35", {"cuda": "11.4", "cudnn": "8.7.0"}),
        ("--gpu sm_120 --driver 570.86", {"cuda": "12.8"}),
        ("cuda@12.6 --driver 535", {"cuda": "12.6"}),
        ("CUDA=12.4.1", {"cuda": "12.4.1"}),
        ("cudnn@8", {"cuda": "12.9", "cudnn": "8.9.7"}),
        ("tensorrt --gpu sm_70", {"tensorrt": "10.4.0"}),
        ("tensorrt@8.5", {"cuda": "11.8", "cudnn": "8.6.0"}),
        ("isaac-2020.2", {"cuda": "10.2", "cudnn": "8.0.3", "tensorrt": "7.1.3", "gcc": "8"}),
        ("isaac-2020.2 jetpack-4.4.1", {"cuda": "10.2", "cudnn": "8.0.0", "tensorrt": "7.1.3"}),
        ("jetpack@6.0", {"cuda": "12.2", "cudnn": "8.9.4", "tensorrt": "8.6.2"}),
        ("torch@2.4", {"cuda": "12.1", "torchvision": "0.19.1", "torchaudio": "2.4.1"}),
        ("torch@2.4 --driver 470.82.01", {"cuda": "11.8"}),
        ("torch cuda@12.4", {"torch": "2.6.0"}),
        ("torchvision@0.16.2", {"torch": "2.1.2"}),
        ("torchvision@0.15.0", {"torch": "2.0.0"}),
        ("torchaudio@2.0.0", {"torch": "2.0.0"}),
        ("jax@0.4.26", {"python": "3.12", "cudnn": "8.9"}),
        ("jax@0.4.33", {"python": "3.12", "cudnn": "9.1"}),
        ("torch@2.7 --gpu sm_120", {"cuda": "12.8"}),
        ("torch --gpu sm_61 --driver 580", {"cuda": "12.6", "cudnn": "9.10"}),
        ("torch@1.11 python@3.9 --gpu sm_89", {"cuda": "11.8", "python": "3.9"}),
        ("tensorflow@2.10", {"cuda": "11.2", "cudnn": "8.1.1", "python": "3.10"}),
        ("onnxruntime@1.18", {"cuda": "11.8", "cudnn": "8.9.7"}),
        ("cutorch --gpu sm_61", {"cuda": "9.2"}),
        ("cutorch --gpu sm_86", {"cuda": "11.8"}),
        ("cuda@11.4", {"gcc": "10"}),
        ("cuda@12 gcc@13 --driver 535", {"cuda": "12.4", "gcc": "13"}),
        ("--gpu sm_130", {"cuda": "13.5"}),
        ("cuda@13.6", {"cuda": "13.6"}),
    ],
)
def test_versions(m, arguments, wanted):
    assert wanted.items() <= versions(m, *arguments.split()).items()


def test_the_machine_decides(m):
    m.workstation("GeForce GTX 1080")
    done = m.ask("plan")
    assert done["assumptions"] == []
    assert "GTX 1080" in done["stack"]["cuda"]["why"]


def test_without_a_gpu_it_says_what_it_assumed(m):
    assert "assumed: no GPU" in m.run("plan").stdout


@pytest.mark.parametrize(
    ("glibc", "wanted"),
    [("2.17", {"cuda": "12.6", "cudnn": "9.5.0"}), ("2.41", {"cuda": "12.9", "gcc": "14"})],
)
def test_glibc(m, glibc, wanted):
    m.glibc(glibc)
    assert wanted.items() <= versions(m, "cuda@12", "cudnn").items()


def test_an_installed_framework_decides_unless_the_request_does(m):
    m.builder("12.1", toolkit=False)
    assert versions(m, "cuda") == {"cuda": "12.1", "gcc": "11", "torch": "2.4.0"}
    done = m.ask("plan", "cuda@11.8")
    assert "torch" not in done["stack"]
    assert "installed torch 2.4.0" in done["notes"][0]
    assert m.ask("plan", "torch@2.5")["commands"][0].startswith("/home/ada/venv/bin/python3 -m pip")


@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        ("torch@2.4.0", "pip install torch==2.4.0 torchvision==0.19.0 torchaudio==2.4.0"),
        ("torch@2.4.0+cu118", "--index-url https://download.pytorch.org/whl/cu118"),
        ("torch@1.8.1 --gpu sm_86", "torch==1.8.1+cu111 torchvision==0.9.1"),
        ("torch@2.5.1 cuda@11 --source conda-forge", "'pytorch=2.5.1=cuda*'"),
        ("jax --driver 550", "'jax[cuda12]=="),
        ("cupy cuda@11.8", "cupy-cuda11x==13.6.0"),
        ("spconv cuda@12.4", "spconv-cu124==2.3.8"),
    ],
)
def test_commands(m, arguments, command):
    assert command in m.ask("plan", *arguments.split())["commands"][0]


@pytest.mark.parametrize(
    ("arguments", "words", "nearest"),
    [
        ("cuda@13 --gpu sm_61", "sm_61 GPU needs CUDA 12.9 or earlier", ["cuda@12.9"]),
        ("cuda@12.4 --driver 470.82", "update the driver to 525", ["cuda@11.8"]),
        ("cudnn@9.14 --gpu sm_61", "needs sm_75", ["cudnn@9.10.2"]),
        ("cudnn@8 --gpu sm_120", "ends at sm_90", ["cudnn@9.7.0"]),
        (
            "isaac-2020.2 --gpu sm_86",
            "asks for CUDA 10.2",
            ["cuda@11.1", "cudnn@8.0.4", "tensorrt@7.2.1"],
        ),
        ("torch@2.4 --gpu sm_120", "ends at sm_90", ["torch@2.7.0"]),
        ("torch@1.6 python@3.12", "needs Python", ["torch@1.6", "python@3.8"]),
        ("torch@2.4 tensorflow@2.10", "needs cuDNN", None),
        ("tensorrt@8.6 cudnn@9", "needs cuDNN 8", ["tensorrt@8.6", "cudnn@8.9.7"]),
        ("jetpack@4.6 cuda@12", "JetPack 4.6 has CUDA 10.2", None),
        ("cuda@12.4 cuda@11.8", "one version of each", None),
        ("cuda@11.8 gcc@13", "gcc 13 needs CUDA 12.4 or later", ["cuda@12.4"]),
        ("--gpu sm_120 --driver 535", "need driver 570", None),
        ("--gpu sm_61 --driver 595", "ended with driver 580", None),
        ("torch@2.1 tensorflow@2.18", "needs cuDNN", None),
        ("tensorflow@2.15 --gpu sm_120", "cuDNN", ["tensorflow@2.18.0"]),
    ],
)
def test_an_impossible_request(m, arguments, words, nearest):
    done = refusal(m, *arguments.split())
    assert words in "\n".join(done["reasons"])
    assert nearest is None or done["nearest"] == nearest


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("cudn", "did you mean cudnn?"),
        ("tensorRT@10.99", "tensorrt@11.0.0"),
        ("pytroch", "did you mean torch?"),
        ("isaac-2020.1", "did you mean isaac-2020.2?"),
        ("cuda-12.4", "did you mean cuda@12.4?"),
        ("cuda@12.7", "cuda@12.6, cuda@12.8"),
        ("cuda@99", "cuda@13.5"),
        ("cuda@", "expected a version"),
        ("cuda@twelve", "expected a version"),
        ("jetpack@3", "there are 4.2"),
        ("missing.txt", "no such file"),
    ],
)
def test_an_unknown_name_or_version(m, spec, words):
    assert words in m.run("plan", spec, statuses=(2,)).stderr


def test_a_jetson_gets_only_what_jetpack_has(m):
    m.jetson("R32 (release), REVISION: 4.4", "tegra194")
    assert versions(m, "isaac-2020.2") == {"cuda": "10.2", "cudnn": "8.0.0", "tensorrt": "7.1.3"}
    done = m.ask("plan", "torch")
    assert done["commands"] == []
    assert "JetPack 4.4.1" in done["notes"][0]


REQUIREMENTS = """\
# From the paper
-f https://download.pytorch.org/whl/torch_stable.html
numpy==1.19.5
Torch == 1.6.0+cu101 \\
    --hash=sha256:00
torchvision==0.7.0+cu101  # goes with it
tensorflow==2.15.0; sys_platform == "darwin"
"""
ENVIRONMENT = """\
name: paper
channels: [pytorch, defaults]
dependencies:
  - python=3.7.9
  - pytorch::pytorch=1.6.0=py3.7_cuda10.1.243_cudnn7.6.3_0
  - "cudatoolkit 10.1.243"
  - pip:
      - torchvision==0.7.0
variables: {cuda: "9"}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [("requirements.txt", REQUIREMENTS), ("environment.yml", ENVIRONMENT)],
    ids=["pip", "conda"],
)
def test_a_papers_pins(m, tmp_path, name, text, encoding):
    file = tmp_path / name
    file.write_bytes(text.replace("\n", "\n" if encoding == "utf-8" else "\r\n").encode(encoding))
    wanted = {"cuda": "10.1", "torch": "1.6.0", "torchvision": "0.7.0"}
    for arguments in ([file], ["-r", file], [tmp_path]):
        assert wanted.items() <= versions(m, *arguments, "--gpu", "sm_75").items()
    assert m.ask("plan", cwd=tmp_path)["stack"]["torch"]["version"] == "1.6.0"
    nearest = refusal(m, file, "--gpu", "sm_86")["nearest"]
    assert "torch@1.7.0" in nearest
    assert versions(m, *nearest, "--gpu", "sm_86")["torchvision"] == "0.8.0"


@pytest.mark.parametrize("stray", ["notes.txt", "README.md", "install.sh", "species_list.txt"])
def test_a_folder_of_projects_is_no_project(m, tmp_path, stray):
    home = tmp_path / "home"
    (home / "ops").mkdir(parents=True)
    (home / stray).write_text("torch\nlantern fish\n")
    (home / "train.py").write_text("import ops_cuda\n")
    (home / "ops/setup.py").write_text(
        "setup(name='ops', install_requires=['torch==1.6.0'],\n"
        "      ext_modules=[CUDAExtension('ops_cuda', ['ops.cu'])])\n"
    )
    assert "torch" not in m.ask("plan", "--gpu", "sm_75", cwd=home)["stack"]
    assert versions(m, home, "--gpu", "sm_75")["torch"] == "1.6.0"
    (home / ".git").mkdir()
    assert "torch" in m.ask("plan", "--gpu", "sm_75", cwd=home)["stack"]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (
            "pytorch=1.12.1\ncudatoolkit=11.3.1\npython=3.10.4",
            {"torch": "1.12.1", "cuda": "11.3", "python": "3.10"},
        ),
        (
            "--extra-index-url https://download.pytorch.org/whl/cu118\ntorch==2.1.0",
            {"cuda": "11.8"},
        ),
        (
            "torch @ https://x.invalid/torch-2.0.1%2Bcu118-cp310-cp310-linux_x86_64.whl",
            {"torch": "2.0.1", "cuda": "11.8"},
        ),
        ("torch==2.4.0\nonnxruntime==1.17.1", {"cuda": "12.1"}),
        (
            "torch==1.13.1; python_version<'3.11'\ntorch==2.1.0; python_version>='3.11'",
            {"torch": "2.1.0"},
        ),
        ("jax[cuda11_pip]==0.4.23", {"cuda": "11.8"}),
        ("cudatoolkit=11.3.1=cuda11.3_0\npython=3.9.1=cu113", {"cuda": "11.3", "python": "3.9"}),
        ("torch==0.4.1", {"cuda": "9.0", "python": "3.7"}),
    ],
)
def test_other_ways_to_pin(m, tmp_path, text, wanted):
    (tmp_path / "a.txt").write_text(text)
    assert wanted.items() <= versions(m, tmp_path / "a.txt").items()


@pytest.mark.parametrize(
    ("marker", "holds"),
    [
        ('python_version >= "3.8" and python_version < "4.0"', True),
        ('python_version<"3.10"', False),
        ('python_version > "3.9"', True),
        ("'3.11' <= python_version", False),
        ('python_full_version ~= "3.10.0" --hash=sha256:00', True),
        ('sys_platform == "darwin" or platform_machine == "x86_64"', True),
        ('platform_system != "Linux" or (os_name == "posix" and python_version == "3.9")', False),
        ('(os_name == "nt" or os_name == "posix") and "linux" in sys_platform', True),
        ('platform_machine not in "x86_64 AMD64"', False),
        ('extra == "gpu"', True),
    ],
)
def test_markers(m, tmp_path, marker, holds):
    (tmp_path / "a.txt").write_text(f"torch==2.1.0\ncupy-cuda12x ; {marker}\n")
    assert ("cupy" in versions(m, tmp_path / "a.txt", "python@3.10")) == holds


def test_pins_for_older_pythons_only(m, tmp_path):
    (tmp_path / "a.txt").write_text('torch==1.7.1 ; python_version < "3.9"\n')
    assert versions(m, tmp_path / "a.txt")["torch"] == "1.7.1"


@pytest.mark.parametrize("line", ["-rb.txt", '-r "b.txt"', "--requirement=b.txt", "-c b.txt"])
def test_ways_to_include(m, tmp_path, line):
    (tmp_path / "a.txt").write_text(f"{line}\ntorchvision\n")
    (tmp_path / "b.txt").write_text("torch==2.1.0\ncupy-cuda12x\n")
    chosen = versions(m, tmp_path / "a.txt")
    assert chosen["torch"] == "2.1.0"
    assert ("cupy" in chosen) == (line != "-c b.txt")


def test_files_that_include_each_other(m, tmp_path):
    (tmp_path / "a.txt").write_text("-r b.txt\n")
    (tmp_path / "b.txt").write_text("-r a.txt\ntorch>=2.1,<2.3\ncupy-cuda11x\n")
    assert {"cuda": "11.8", "torch": "2.2.2"}.items() <= versions(m, tmp_path / "a.txt").items()
    (tmp_path / "bad.yml").write_text("dependencies: [torch\n")
    assert "bad.yml: line 2" in m.run("plan", tmp_path / "bad.yml", statuses=(2,)).stderr


def test_a_companion_that_needs_pytorchs_own_build(m):
    """PyPI's torchvision 0.15.0 requires torch 2.0.0+cu117."""
    [command] = m.ask("plan", "torchvision@0.15.0", "--gpu", "sm_86")["commands"]
    assert "torch==2.0.0+cu117" in command
    assert command.endswith("--index-url https://download.pytorch.org/whl/cu117")


def test_a_patch_release_without_a_row_is_said_to_be_unknown(m):
    plan = m.ask("plan", "jax@0.4.16")
    assert plan["commands"] == []
    assert "cudnn" not in plan["stack"]
    assert plan["stack"]["cuda"]["version"].startswith("12.")
    assert any("not in cudamedic's tables" in note for note in plan["notes"])
