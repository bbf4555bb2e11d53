"""Each kind of dependency file gives the same stack to `plan`, `doctor` and `setup`."""

import pytest

from support.clone import AMPERE, names
from support.command import ids

UV_LOCK = """version = 1
requires-python = ">=3.10"
[[package]]
name = "app"
version = "1"
source = { virtual = "." }
[[package]]
name = "torch"
version = "2.4.1+cpu"
source = { registry = "https://download.pytorch.org/whl/cpu" }
resolution-markers = ["sys_platform == 'darwin'"]
[[package]]
name = "torch"
version = "2.4.1"
source = { registry = "https://pypi.org/simple" }
resolution-markers = ["sys_platform == 'linux'"]
"""
RANGE = '[project]\nname = "app"\nversion = "1"\ndependencies = ["torch>=2"]\n'
CHANNEL = "https://channels.example/pytorch/linux-64"
PROJECTS = {
    "requirements": {"requirements.txt": "-r more/base.txt\n", "more/base.txt": "Torch==2.4.1\n"},
    "conda": {"environment.yml": "dependencies:\n- pytorch::pytorch=2.4.1\n- pip\n"},
    "conda-pip": {"conda.yaml": "name: a\ndependencies:\n- pip:\n  - torch==2.4.1\n"},
    "conda-and-list": {
        "environment.yml": "dependencies: [python>=3.9]\n",
        "requirements.txt": "torch==2.4.1\n",
    },
    "explicit": {
        "spec-list.txt": f"@EXPLICIT\n{CHANNEL}/pytorch-2.4.1-py3.11_cuda12.1_0.conda#00\n"
    },
    "standard": {"pyproject.toml": RANGE.replace(">=2", "==2.4.1")},
    "dynamic": {
        "pyproject.toml": '[project]\nname = "app"\n[tool.setuptools.dynamic]\n'
        'dependencies = { file = ["needs.in"] }\n',
        "needs.in": "torch==2.4.1\n",
    },
    "gpu-extra": {
        "pyproject.toml": '[project]\nname = "app"\n[project.optional-dependencies]\n'
        'cpu = ["torch==2.1.2"]\ngpu = ["torch==2.4.1"]\n'
    },
    "uv": {"pyproject.toml": RANGE, "uv.lock": UV_LOCK},
    "poetry": {
        "pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.10"\n'
        'torch = [{ version = "~2.4", platform = "linux" }, { version = "2.1.2", '
        'platform = "darwin" }]\n'
    },
    "poetry-lock": {
        "pyproject.toml": '[tool.poetry.dependencies]\ntorch = "^2.1"\n',
        "poetry.lock": '[[package]]\nname = "torch"\nversion = "2.4.1"\n',
    },
    "pylock": {
        "pylock.toml": 'lock-version = "1.0"\n[[packages]]\nname = "torch"\nversion = "2.4.1"\n'
    },
    "pixi": {
        "pixi.toml": (
            '[feature.cuda.dependencies]\npytorch-gpu = "2.4.*"\n[environments]\ngpu = ["cuda"]\n'
        )
    },
    "pixi-lock": {
        "pixi.toml": '[dependencies]\npytorch = ">=2"\n',
        "pixi.lock": "environments:\n  default:\n    packages:\n      osx-arm64:\n"
        f"      - conda: {CHANNEL}/pytorch-2.1.2-cpu_0.conda\n      linux-64:\n"
        f"      - conda: {CHANNEL}/pytorch-2.4.1-cuda121_0.conda\n      linux-aarch64:\n"
        f"      - conda: {CHANNEL}/pytorch-2.4.1-cuda121_0.conda\npackages:\n",
    },
    "pipfile": {"Pipfile": '[packages]\ntorch = { version = "==2.4.1" }\n'},
    "setup.cfg": {"setup.cfg": "[options]\ninstall_requires =\n    torch==2.4.1\n"},
    "setup.py": {
        "setup.py": 'import setuptools\nopen("ran", "w")\nBASE = [\n  "torch==2.4.1",  # "x"\n]\n'
        'setuptools.setup(name="app", install_requires=BASE + [f"a{1}"])\n'
    },
    "setup.py-reads": {
        "setup.py": (
            'from setuptools import setup\nsetup(install_requires=open("reqs.txt").readlines())\n'
        ),
        "reqs.txt": "torch==2.4.1\n",
    },
    "dockerfile": {"Dockerfile": "ARG V=2.4.1\nFROM pytorch/pytorch:${V}-cuda12.1-cudnn9-devel\n"},
    "dockerfile-run": {
        "Dockerfile": (
            "FROM ubuntu\nRUN apt-get install -y git && \\\n  # why\n"
            "  pip3 install 'torch==2.4.1'\n"
        )
    },
    "readme": {
        "README.md": "# App\n`pip install torch==2.8.0` was tried.\n## Install\n```sh\n"
        "# CPU only\npip install torch==2.1.2\n# CUDA\n$ python -m pip install torch==2.4.1\n```\n"
        "Or:\n\n    pip install torch==1.13.1\n"
    },
    "readme-fills-gap": {
        "requirements.txt": "torch\n",
        "README.rst": (
            "Setup\n-----\n\n::\n\n  pip install torch==2.4.1\n  pip install -r requirements.txt\n"
        ),
    },
    "readme-chooses": {
        "environment.yml": "dependencies: [pytorch=2.1.2]\n",
        "requirements.txt": "torch==2.4.1\n",
        "README.md": "## Installation\n```\ncd app && pip install -r requirements.txt\n```\n",
    },
    "readme-passes-over-conda": {
        "environment.yml": "dependencies: [pytorch=2.1.2]\n",
        "pyproject.toml": '[project]\nname = "a"\ndependencies = ["torch==2.4.1"]\n',
        "README.md": "## Installation\n```\ncd App/\npip install -e .\n```\n",
    },
    "exported-on-windows": {"requirements.txt": "pywin32==305\ntorch==2.4.1\n"},
    "readme-range": {
        "requirements.txt": "torch\n",
        "README.md": "## Setup\n`pip install 'torch<=2.4.1'`\n",
    },
    "conda-with-pip-and-list": {
        "environment.yml": "dependencies: [{pip: [torchvision]}]\n",
        "requirements.txt": "torch==2.4.1\n",
    },
    "folder-of-lists": {
        "requirements/runtime.txt": "torch==2.4.1\n",
        "requirements/docs.txt": "sphinx\n",
    },
    "poetry-group": {
        "pyproject.toml": '[tool.poetry.group.ml.dependencies]\ntorch = "2.1.2 || 2.4.1"\n'
    },
    "setup.cfg-extra": {
        "setup.cfg": (
            "[metadata]\nname = a\n[options.extras_require]\nnon-gpu = torch==2.1.2\n"
            "cu121 =\n  torch==2.4.1\n"
        )
    },
    "local-path": {
        "requirements.txt": "-e ./libs/core[gpu]\n",
        "libs/core/setup.py": "from setuptools import setup\n"
        'setup(name="core", extras_require={"gpu": ["torch==2.4.1"]})\n',
    },
}


@pytest.mark.parametrize("files", PROJECTS.values(), ids=PROJECTS)
def test_each_format(clone, files):
    clone.publish_torches()
    clone.write(files)
    planned = clone.user.ask("plan", ".", *AMPERE)
    answer = clone.plan()
    assert planned["stack"]["torch"]["version"] == "2.4.1"
    assert answer["packages"]["torch"] == answer["stack"]["torch"]["version"] == "2.4.1"
    assert answer["changed_pins"] == []
    assert sorted(path.name for path in clone.top.iterdir()) == sorted(
        {name.split("/")[0] for name in files}
    )


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r"), ("utf-16", "\r\n")])
@pytest.mark.parametrize(
    "kind", ["requirements", "conda", "uv", "setup.py", "dockerfile-run", "readme"]
)
def test_however_it_was_saved(clone, kind, encoding, end):
    clone.write(
        {name: text.replace("\n", end).encode(encoding) for name, text in PROJECTS[kind].items()}
    )
    assert clone.user.ask("plan", ".", *AMPERE)["stack"]["torch"]["version"] == "2.4.1"


@pytest.mark.parametrize(
    ("name", "text", "component", "version"),
    [
        (
            "r.txt",
            "torch @ https://example.org/torch-2.0.1%2Bcu118-cp310-cp310-linux_x86_64.whl\n",
            "python",
            "3.10",
        ),
        ("r.txt", "jax==0.4.13\njaxlib==0.4.13+cuda11.cudnn86\n", "cuda", "11.8"),
        ("e.yml", "dependencies:\n - nvidia/label/cuda-11.8.0::cuda-toolkit\n", "cuda", "11.8"),
        (
            "e.yml",
            "channels: [nvidia/label/cuda-11.8.0]\ndependencies: [cuda-toolkit]\n",
            "cuda",
            "11.8",
        ),
        ("e.yml", "dependencies: [cuda-nvcc=11.7]\n", "cuda", "11.7"),
        ("e.yml", 'dependencies: ["pytorch=*=*cuda118*"]\n', "cuda", "11.8"),
        ("Dockerfile", "FROM nvidia/cuda:12.1.1-devel-ubuntu22.04\n", "cuda", "12.1"),
    ],
)
def test_a_pin_in_an_unusual_place(user, name, text, component, version):
    (user.work / name).write_text(text)
    assert user.ask("plan", f"./{name}", *AMPERE)["stack"][component]["version"].startswith(version)


def test_files_that_disagree_are_ranked_and_shown(clone):
    clone.publish_torches()
    clone.write(PROJECTS["readme-chooses"])
    answer = clone.plan()
    assert answer["files"][0] == str(clone.top / "requirements.txt")
    reason = "environment.yml asks for it, but requirements.txt ranks higher"
    assert answer["left_out"] == [{"name": "torch==2.1.2.*", "reason": reason}]


def test_an_index_with_another_build_is_named(user):
    index = "https://example.org/onnxruntime-cuda-12/simple"
    (user.work / "r.txt").write_text(f"--extra-index-url {index}\nonnxruntime-gpu==1.18.0\n")
    assert names(user.ask("plan", "r.txt", *AMPERE)["left_out"]) == [index]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", "[project\n"),
        ("environment.yml", "a: [\n"),
        ("requirements.txt", "-r gone.txt\n"),
    ],
)
def test_a_broken_file_is_named(clone, name, text):
    clone.write({name: text})
    assert name.replace("requirements", "gone") in clone.run("--yes", status=2).stderr
    assert not clone.venv.exists()


def test_a_folder_without_a_project(clone):
    assert "no dependency file and no Python code" in clone.run("--yes", status=2).stderr


def test_doctor_reads_the_same_and_notices_the_environment(clone):
    clone.write({"requirements.txt": "six\n", "main.py": "import six\n"})
    clone.publish("six")
    clone.setup()
    healthy = clone.user.ask("doctor", "--for", ".", *AMPERE)
    assert healthy["machine"]["python"]["prefix"] == str(clone.venv)
    assert "requirement-unmet" not in ids(healthy)
    clone.write({"requirements.txt": "six\ntorch==2.4.1\n"})
    findings = clone.user.ask("doctor", "--for", ".", *AMPERE)["findings"]
    unmet = next(finding for finding in findings if finding["id"] == "requirement-unmet")
    assert unmet["severity"] == "error"
    assert f"cudamedic setup {clone.top} --gpu sm_86" in unmet["fix"]
