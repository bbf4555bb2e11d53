"""Every command that the manual or --help shows, run as it is written.

A command in a code block needs a row in COMMANDS. One with its output goes in a `console` block,
after `$ `, and the heading above that needs a row in TRANSCRIPTS.
"""

from collections.abc import Callable
from typing import NamedTuple

import manual_scenes as scenes
import pytest
from manual_pages import blocks, missing_part, shown_commands, transcripts


class Run(NamedTuple):
    scene: Callable
    status: int
    # What it prints, with ... for a gap. `then` runs in the same shell, and may print it.
    says: str
    then: str = ""
    shell: str = "bash"


HEALTHY = "No problem"
NVCC = "release 12.4"
ARCH = "arch-unsupported-by-toolkit"
MISMATCH = "driver-version-mismatch"
NOT_FOUND = "error[library-not-found]"
COMMANDS = {
    "cudamedic": Run(scenes.old_copies, 1, "error[library-shadowed]"),
    "cudamedic doctor --for build": Run(scenes.wrong_cuda_home, 1, "toolkit-framework-mismatch"),
    "cudamedic fix toolkit-framework-mismatch --for build": Run(
        scenes.wrong_cuda_home, 0, "CUDA_HOME"
    ),
    "cudamedic doctor llama-server": Run(scenes.cpu_server, 1, "llama-server cannot use the GPU"),
    "cudamedic run --why -- python train.py": Run(scenes.silent_script, 0, "did not use the GPU"),
    "cudamedic plan vllm --gpu sm_86 --driver 570.133.07": Run(scenes.healthy, 0, "vllm==0.6.3"),
    "cudamedic list": Run(scenes.healthy, 0, "RTX 3090 ... 12.1 ... torch"),
    "cudamedic list --json": Run(scenes.healthy, 0, '"schema": 1 ... "toolkits"'),
    "cudamedic trace torch": Run(scenes.healthy, 0, "Everything resolves ... libcudart"),
    "cudamedic explain": Run(scenes.pasted_log, 1, ARCH),
    "cudamedic explain build.log": Run(scenes.healthy, 1, ARCH),
    "pip install . 2>&1 | cudamedic explain": Run(scenes.healthy, 1, ARCH),
    "cudamedic explain --id driver-too-old": Run(scenes.healthy, 0, "driver-too-old: "),
    "cudamedic completion bash > cudamedic.bash": Run(
        scenes.own_home, 0, "cudamedic", ". ./cudamedic.bash; complete -p cudamedic"
    ),
    "cudamedic mcp": Run(scenes.own_home, 0, "exit 0."),
    "cudamedic man > cudamedic.1": Run(scenes.own_home, 0, ".TH", "cat cudamedic.1"),
    # Environments and repairs.
    'eval "$(cudamedic env)"': Run(scenes.installed, 0, NVCC, "nvcc"),
    "cudamedic env | source": Run(scenes.installed, 0, NVCC, "nvcc", "fish"),
    'eval "`cudamedic env`"': Run(scenes.installed, 0, NVCC, "nvcc", "tcsh"),
    "cudamedic env --shell dockerfile": Run(scenes.healthy, 0, "ENV CUDA_HOME="),
    "cudamedic run -- nvcc --version": Run(scenes.installed, 0, NVCC),
    "cudamedic run -- pip install .": Run(scenes.installed, 0, f"pip install . ... {NVCC}"),
    "cudamedic run -- pip install --no-build-isolation .": Run(scenes.installed, 0, NVCC),
    "cudamedic run --watch-memory -- python train.py": Run(scenes.training, 0, "4.0 GiB"),
    "cudamedic run --tune-allocator -- python train.py": Run(
        scenes.training, 0, "train.py with expandable_segments:True"
    ),
    "cudamedic fix": Run(scenes.old_copies, 0, "set-aside"),
    "cudamedic undo": Run(scenes.repaired, 0, "error[library-shadowed]", "cudamedic doctor"),
    "cudamedic undo --list": Run(scenes.repaired, 0, "library-shadowed"),
    # Setting up a project.
    "cudamedic setup": Run(scenes.cloned_on_ampere, 0, "Ready. ... source .venv/bin/activate"),
    "cudamedic setup --dry-run --gpu sm_120": Run(scenes.cloned_project, 0, "1 wheel"),
    "cudamedic setup --save": Run(scenes.cloned_on_ampere, 0, '"six"', "cat cudamedic.lock"),
    "cudamedic setup --download-only --gpu sm_90 --driver 580.95.05": Run(
        scenes.cloned_project, 0, "Downloaded"
    ),
    "cudamedic setup --offline": Run(scenes.downloaded_project, 0, "Ready."),
    "cudamedic setup --dockerfile > Dockerfile.gpu": Run(
        scenes.cloned_on_ampere, 0, "FROM ... six", "cat Dockerfile.gpu"
    ),
    # Installing and building.
    "cudamedic plan torch@2.4 tensorrt": Run(scenes.healthy, 0, "TensorRT"),
    "cudamedic install cuda@12.4 cudnn": Run(scenes.stocked, 0, "12.4.1 ... 9.1.0"),
    "cudamedic install cuda@12.4 cudnn@9": Run(scenes.stocked, 0, "12.4.1 ... 9.1.0"),
    "cudamedic install --env .venv python@3.9 torch@1.11": Run(
        scenes.old_python, 0, "pip install ... torch==1.11", "cat ~/calls"
    ),
    "cudamedic install --system driver cuda": Run(
        scenes.bare_gpu, 0, "nvidia-driver ... cuda-toolkit"
    ),
    "cudamedic use": Run(scenes.installed, 0, "cuda-12.4_cudnn-9.1"),
    "cudamedic use cuda@12.4": Run(scenes.unused_stack, 0, NVCC, "~/medic/store/current/bin/nvcc"),
    "cudamedic remove cuda@12.4": Run(scenes.installed, 0, "12.4.1"),
    "cudamedic clean": Run(scenes.installed, 0, "KiB"),
    "cudamedic build .": Run(scenes.source_folder, 0, "Installed fused-1.0"),
    "cudamedic build -e . --patch up.diff": Run(scenes.source_folder, 0, "In place ... Installed"),
    "cudamedic build minkowskiengine": Run(
        scenes.minkowski_index, 0, "Installed minkowskiengine-0.5.4"
    ),
    "cudamedic build torch-scatter@2.1 --python ~/venv": Run(
        scenes.scatter_index, 0, "Installed torch_scatter-2.1.2"
    ),
    "cudamedic build git+https://github.com/NVlabs/tiny-cuda-nn@v1.6": Run(
        scenes.git_host, 0, "Installed tinycudann-1.6"
    ),
    # Verifying.
    "cudamedic verify": Run(scenes.gpu_double, 0, "It works on the GPU."),
    "cudamedic verify --no-gpu": Run(scenes.gpu_double, 0, "0 failed ... toolkit.build"),
    "cudamedic verify --only cudnn,torch --junit results.xml": Run(
        scenes.gpu_double, 3, 'name="cudnn.run"', "cat results.xml"
    ),
    "cudamedic verify --for isaac-2020.2 --keep samples": Run(
        scenes.gpu_double, 1, "tensorrt-not-found-by-build ... tensorrt.cpp", "ls samples"
    ),
    "cudamedic doctor --gpu sm_90 --driver 580.95.05 && cudamedic verify --no-gpu --gpu sm_90": Run(
        scenes.gpu_double, 0, "sm_90 ... 0 failed ... toolkit.build"
    ),
    # Sharing.
    "cudamedic doctor --kernel python3": Run(scenes.contexts, 1, NOT_FOUND),
    "cudamedic doctor --unit train.service": Run(scenes.contexts, 1, NOT_FOUND),
    "cudamedic doctor --pid 4242": Run(scenes.contexts, 1, NOT_FOUND),
    "cudamedic fix --kernel python3": Run(scenes.contexts, 0, "kernel.json"),
    "cudamedic snapshot > node.json": Run(scenes.healthy, 0, '{"schema":1', "cat node.json"),
    "cudamedic doctor --from node.json --for build": Run(scenes.snapshots, 0, HEALTHY),
    "cudamedic diff good.json bad.json": Run(scenes.snapshots, 1, MISMATCH),
    "cudamedic report > report.md": Run(scenes.healthy, 0, "RTX 3090", "cat report.md"),
    "cudamedic report --log build.log > report.md": Run(scenes.healthy, 0, ARCH, "cat report.md"),
    "cudamedic report --html -o report.html": Run(
        scenes.healthy, 0, "<html ... RTX 3090", "cat report.html"
    ),
    "cudamedic doctor --image train.tar --target node.json": Run(scenes.image, 0, "torch 2.4.0"),
    "cudamedic doctor --image train.tar --target cluster-node.json": Run(scenes.image, 0, HEALTHY),
    "cudamedic doctor --root rootfs --gpu sm_90 --driver 535.104.05": Run(
        scenes.image, 0, "torch 2.4.0"
    ),
    "cudamedic fleet snapshots/": Run(scenes.snapshots, 1, "2 hosts in 2 groups"),
    "cudamedic fleet --slurm --option=--partition=gpu": Run(
        scenes.cluster, 1, f"gpu002 ... {MISMATCH}"
    ),
    "cudamedic fleet --hosts 'gpu[001-200]' --html -o fleet.html": Run(
        scenes.cluster, 1, f"gpu002 ... {MISMATCH}", "cat fleet.html"
    ),
}
HEALTH_CHECK = "found=$(/usr/local/bin/cudamedic doctor)"
# The scene for the `console` blocks below a heading, and each command's exit status.
TRANSCRIPTS = {
    "Make a project run": (scenes.old_project, [0]),
    "Find what is wrong, or why a build failed": (scenes.wrong_cuda_home, [1, 1]),
    "A build cannot find cuDNN": (scenes.spconv_without_cudnn, [1, 0, 0]),
    "Old copies block a cuDNN upgrade": (scenes.old_copies, [1, 0]),
    "Install it": (scenes.isaac_mirror, [0]),
    "Check one that is there": (scenes.isaac_by_hand, [0]),
    "Lua Torch loses its GPU": (scenes.lua_torch, [1]),
    "MinkowskiEngine will not build or import": (scenes.minkowski_troubles, [1]),
    "A signature": (scenes.own_signature, [1]),
    "A package recipe": (scenes.own_recipe, [0]),
}


@pytest.fixture
def stage(request):
    return scenes.Stage(request)


def test_whatever_is_shown_has_a_scene():
    shown = shown_commands()
    assert {"cudamedic", "cudamedic trace torch", HEALTH_CHECK} <= shown.keys()
    unknown = shown.keys() - COMMANDS.keys() - {HEALTH_CHECK}
    assert {line: shown[line] for line in unknown} == {}, "add each to COMMANDS"
    assert transcripts().keys() == TRANSCRIPTS.keys()


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command(stage, line):
    run = COMMANDS[line]
    run.scene(stage)
    status = "$?" if run.shell == "bash" else "$status"
    done = stage.run(f'{line}\necho "exit {status}."\n{run.then}', run.shell)
    assert f"exit {run.status}." in done.stdout, done.stdout
    assert missing_part(run.says, done.stdout) is None, done.stdout


@pytest.mark.parametrize("heading", TRANSCRIPTS)
def test_a_transcript(stage, heading):
    scene, statuses = TRANSCRIPTS[heading]
    scene(stage)
    steps = transcripts()[heading]
    done = stage.run("".join(f"{line}\nprintf '\\f%s\\f' $?\n" for line, _ in steps))
    pieces = done.stdout.split("\f")
    assert list(map(int, pieces[1::2])) == statuses, done.stdout
    for (line, shown), real in zip(steps, pieces[:-1:2], strict=True):
        assert missing_part(shown, real) is None, f"$ {line}\n{real}"


def test_the_slurm_health_check(stage):
    scenes.sick_node(stage)
    [script] = [block.text for block in blocks() if HEALTH_CHECK in block.text]
    stage.files({"cuda-health": script.replace("/usr/local/bin/", "")})
    said = stage.run("./cuda-health").stdout
    assert said == f"update NodeName=gpu007 State=DRAIN Reason=cudamedic: error[{MISMATCH}]\n"
