"""The places in which the manual's commands run. A scene is a function that furnishes a Stage."""

import json
import shlex
import subprocess

from manual_pages import example_file

from support import broken, releases
from support.clone import AMPERE, BLACKWELL, Clone
from support.command import BINARY, PROJECT, ordinary_user
from support.double import AWAIT_SAMPLES
from support.images import saved_image
from support.mirror import below, tarball
from support.python import TORCH_SYMBOL
from support.user import GPU
from support.workshop import Workshop, project, write_files

CHANGING = ("setup", "fix", "undo", "apply", "install", "use", "remove", "clean", "build")
WRAPPER = """#!/bin/sh
export ASAN_OPTIONS=verify_asan_link_order=0:exitcode=70 UBSAN_OPTIONS=exitcode=70
case $1 in
  '' | -*) name= ;;
  *) name=$1; shift ;;
esac
case $name in
{cases}
esac
exec {program} $name {everywhere} "$@"
"""
BAD_ARCH = "nvcc fatal   : Unsupported gpu architecture 'compute_90'\n"


class Stage:
    """A working folder, and a `cudamedic` on PATH that adds the options which the scene needs."""

    def __init__(self, request):
        self.fixture = request.getfixturevalue
        self.folder = self.fixture("tmp_path")
        self.work, self.bin = self.folder / "work", self.folder / "bin"
        self.env, self.everywhere, self.input = {}, [], ""
        # There is no terminal to ask at.
        self.options = {name: ["--yes"] for name in CHANGING}

    def add(self, commands, *options):
        for name in commands.split():
            self.options.setdefault(name, []).extend(options)

    def machine(self):
        """Makes it a made-up machine, which every command gets as its --root."""
        machine = self.fixture("m")
        self.env, self.everywhere = machine.env, ["--root", machine.root]
        return machine

    def user(self):
        """Makes it this machine, with a home of its own and a loopback mirror."""
        user = self.fixture("user")
        self.env, self.everywhere = user.env, []
        self.env |= {"PIP_INDEX_URL": f"{user.mirror.url}/simple", "PIP_CONFIG_FILE": "/dev/null"}
        return user

    def files(self, files):
        write_files(self.work, files)

    def program(self, name, script):
        write_files(self.bin, {name: f"#!/bin/sh\n{script}\n"})

    def run(self, script, shell="bash"):
        """The finished shell, with both of its streams in `stdout`."""
        cases = [
            f'  {name}) set -- {shlex.join(map(str, options))} "$@" ;;'
            for name, options in self.options.items()
        ]
        wrapper = WRAPPER.format(
            cases="\n".join(cases),
            program=shlex.join([*ordinary_user(), str(BINARY)]),
            everywhere=shlex.join(map(str, self.everywhere)),
        )
        write_files(self.bin, {"cudamedic": wrapper})
        self.work.mkdir(exist_ok=True)
        flags = {"bash": ["--norc", "-o", "pipefail"], "fish": ["--no-config"], "tcsh": ["-f"]}
        return subprocess.run(
            [shell, *flags[shell], "-c", script],
            env={**self.env, "PATH": f"{self.bin}:{self.env['PATH']}:/bin"},
            cwd=self.work,
            input=self.input,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )

    def prepare(self, script):
        done = self.run(script)
        assert done.returncode == 0, done.stdout


# Made-up machines.


def healthy(stage):
    m = stage.machine()
    m.builder()
    stage.files({"build.log": BAD_ARCH, "requirements.txt": "torch==2.4.0\n"})
    stage.program("pip", "cat build.log; exit 1")
    return m


def cpu_server(stage):
    healthy(stage).program("/usr/bin/llama-server")


def silent_script(stage):
    stage.user()
    stage.program("python", 'exec /usr/bin/python3 "$@"')
    stage.files({"train.py": "print('on the CPU')\n"})


def pasted_log(stage):
    healthy(stage)
    stage.input = BAD_ARCH


def wrong_cuda_home(stage):
    m = stage.machine()
    m.builder("12.1")
    m.toolkit("11.8", active=False)
    m.env["CUDA_HOME"] = "/usr/local/cuda-11.8"
    m.write("/home/ada/.bashrc", "\n" * 117 + "export CUDA_HOME=/usr/local/cuda-11.8\n")
    stage.files({"build.log": BAD_ARCH.replace("compute_90", "compute_120")})


def bare_gpu(stage):
    stage.machine().gpu()


def old_copies(stage):
    m = stage.machine()
    m.workstation("GeForce GTX 1080", "390.116")
    broken.old_copies(m)


def repaired(stage):
    old_copies(stage)
    stage.prepare("cudamedic fix")


def contexts(stage):
    """An extension loads only with this shell's LD_LIBRARY_PATH."""
    m = stage.machine()
    m.builder().extension(needs=["libnppc.so.12"])
    m.library("/opt/npp/libnppc.so.12")
    m.env["LD_LIBRARY_PATH"] = "/opt/npp"
    python = "/home/ada/venv/bin/python3"
    kernel = {"argv": [python, "-m", "ipykernel_launcher"], "env": {"LD_LIBRARY_PATH": "/opt"}}
    m.write("/home/ada/.local/share/jupyter/kernels/python3/kernel.json", json.dumps(kernel))
    m.write("/etc/systemd/system/train.service", f"[Service]\nExecStart={python} train.py\n")
    m.write("/proc/4242/cmdline", f"{python}\0train.py\0")
    m.write("/proc/4242/environ", f"PATH={m.env['PATH']}\0")
    m.link("/proc/4242/exe", python)


def snapshots(stage):
    """Those of a good node and a bad one, on a machine that is neither."""
    m = healthy(stage)
    good = m.snapshot().read_text()
    m.load_driver("535.104.05")
    bad = m.snapshot().read_text().replace("lab-7", "lab-8")
    stage.files(dict.fromkeys(["good.json", "node.json", "cluster-node.json"], good))
    stage.files({"bad.json": bad, "snapshots/a.json": good, "snapshots/b.json": bad})
    stage.everywhere = []
    return m


def image(stage):
    """An image with torch and no driver, unpacked and as `docker save` writes it."""
    m = snapshots(stage)
    stage.files({"train.tar": saved_image(m)})
    (stage.work / "rootfs").symlink_to(m.root)


def cluster(stage):
    """Scripts stand for Slurm and ClusterShell. The second node is the bad one."""
    snapshots(stage)
    stage.program("sinfo", "echo 'gpu001|idle|gpu|gpu:1'; echo 'gpu002|idle|gpu|gpu:1'")
    stage.program("srun", 'case "$*" in *=gpu001*) cat good.json ;; *) cat bad.json ;; esac')
    stage.program("nodeset", "echo gpu001 gpu002")
    stage.program("clush", "sed 's/^/gpu001: /' good.json; sed 's/^/gpu002: /' bad.json")


def sick_node(stage):
    healthy(stage).load_driver("535.104.05")
    stage.env["SLURMD_NODENAME"] = "gpu007"
    stage.program("scontrol", 'echo "$*"')


def spconv_without_cudnn(stage):
    m = stage.machine()
    m.distribution("ubuntu", "18.04", "debian")
    m.builder("9.1", torch="1.6.0", gpu="GeForce GTX 1080", toolkit=False)
    m.toolkit("9.1", "/usr", active=False)
    m.gcc("6")
    m.cudnn("7.6.3", "/usr/lib/cuda/lib64", include="/usr/lib/cuda/include")
    stage.files({"build.log": "-- Could NOT find CUDNN (missing: CUDNN_INCLUDE_DIR)\n"})


def isaac_by_hand(stage):
    m = stage.machine()
    m.distribution("ubuntu", "18.04", "debian")
    m.workstation("GeForce RTX 2070", "460.32.03")
    m.ldconfig(m.toolkit("10.2") + "/lib64")
    m.gcc("7")
    m.cudnn("8.0.3")
    m.tensorrt("7.1.3")


def lua_torch(stage):
    m = stage.machine()
    m.workstation("GeForce GTX 1080", "390.116")
    m.load_driver("384.130")
    m.ldconfig(m.toolkit("9.0") + "/lib64")
    for rock in ("torch", "cutorch", "cunn"):
        m.folder(f"/home/ada/torch/install/lib/luarocks/rocks/{rock}/scm-1")
    log = """THCudaCheck FAIL file=lib/THC/THCGeneral.c line=70 error=30 : unknown error
package cunn not found!
package cutorch not found!
File.lua:343: unknown Torch class <torch.CudaTensor>
"""
    stage.files({"train.log": log})


def minkowski_troubles(stage):
    m = stage.machine()
    python = m.builder("11.8")
    m.toolkit("11.8", "/opt/cuda", cublas=False, active=False)
    m.write("/home/ada/.bashrc", "export CUDA_HOME=/opt/cuda\n")
    m.env["CUDA_HOME"] = "/opt/cuda"
    m.write("/proc/meminfo", f"MemTotal: {16 << 20} kB\n")
    m.write("/sys/devices/system/cpu/online", "0-31\n")
    stale = "_ZNK13CoordsManagerILh5EiE8toStringB5cxx11Ev"
    python.extension("MinkowskiEngine", "0.5.4", imports=[TORCH_SYMBOL, stale], gpu_code=["sm_86"])


# This machine, with a home of its own. None of its toolkits is used.


def own_home(stage):
    stage.user()


def stocked(stage):
    user = stage.user()
    user.mirror.manifest("cuda", "12.4.1", releases.toolkit("12.4.1"))
    user.mirror.manifest("cudnn", "9.1.0", {"cudnn": [("12", releases.cudnn("9.1.0", "12"))]})
    stage.add("plan install env run", *GPU)
    # The mirror's nvcc compiles nothing.
    stage.add("install", "--no-verify")
    return user


def installed(stage):
    stocked(stage)
    stage.prepare("cudamedic install cuda@12.4 cudnn@9")
    stage.program("pip", 'echo "pip $* with $(nvcc)"')


def unused_stack(stage):
    installed(stage)
    stage.prepare("cudamedic use system")


def old_python(stage):
    """A script stands for Python 3.9, and for the pip of its environments."""
    stocked(stage)
    script = """case "$*" in
  *ensurepip*) echo 3.9.18 ;;
  *"-m venv"*) mkdir -p "$4/bin" && cp "$0" "$4/bin/python" ;;
  *) echo "$*" >> "$HOME/calls" ;;
esac"""
    stage.program("python3.9", script)


def isaac_mirror(stage):
    user, signer = stocked(stage), stage.fixture("signer")
    user.trust(signer)
    repository = "repos/ubuntu1804/x86_64"
    user.mirror.repository(f"cuda/{repository}", releases.toolkit_debs("10.2"), signer)
    debs = releases.cudnn_debs("8.0.3.33", "10.2") + releases.tensorrt_debs("7.1.3", "10.2")
    user.mirror.repository(f"machine-learning/{repository}", debs, signer, key="7fa2af80.pub")
    for name in ("gcc-7", "g++-7"):
        stage.program(name, "")


def gpu_double(stage):
    """The doubles of the driver and its libraries, and an nvcc whose programs only say "ok"."""
    user = stage.user()
    parts = releases.toolkit("12.4")
    nvcc = (
        parts["cuda_nvcc"]["bin/nvcc"]
        + """echo '#!/bin/sh\necho ok: yes' > "$3"; chmod +x "$3"\n"""
    )
    home = write_files(user.home / "cuda", parts["cuda_cudart"] | {"bin/nvcc": nvcc})
    stage.env |= {"CUDA_HOME": str(home), "LD_LIBRARY_PATH": str(stage.fixture("doubles"))}
    return user


def training(stage):
    home = gpu_double(stage).home
    site = write_files(home / "site", torch_files("12.4"))
    stage.env |= {"GPU_USE": str(home / "use"), "PYTHONPATH": str(site)}
    job = 'echo "$$ 4096" > "$GPU_USE"; echo "$* with $PYTORCH_CUDA_ALLOC_CONF"'
    wait = 'case $PYTORCH_CUDA_ALLOC_CONF in "") await_samples 3; esac'
    stage.program("python", f"{AWAIT_SAMPLES}\n{job}\n{wait}")


def torch_files(cuda):
    return {
        "torch/__init__.py": "",
        "torch/version.py": f"__version__ = '2.4.0'\ncuda = '{cuda}'\n",
    }


def workshop(stage):
    """A real Python and pip, and a script for nvcc."""
    shop = Workshop(stage.user())
    stage.add("build", "--gpu", "sm_75")
    return shop


def source_folder(stage):
    workshop(stage)
    stage.files(project())


def torch_workshop(stage):
    shop = workshop(stage)
    write_files(next(shop.user.home.glob("venv/lib/*/site-packages")), torch_files("12.4"))
    stage.program("ninja", "")
    return shop


def publish_source(shop, name, version, files):
    archive = tarball(below(f"{name}-{version}", files), "gz")
    shop.user.mirror.put(f"simple/{name}/{name}-{version}.tar.gz", archive)


def small_package(name, version, module):
    """A small project that builds, under the names of a large one."""
    return {
        path.replace("fused", module): text.replace('"fused', f'"{module}')
        for path, text in project(version, name).items()
    }


def minkowski_index(stage):
    shop = torch_workshop(stage)
    files = small_package("minkowskiengine", "0.5.4", "MinkowskiEngine")
    # It takes its own options off the command line, as the real one does.
    own = "import sys; sys.argv = [a for a in sys.argv if not a.startswith(('--force', '--blas'))]"
    publish_source(shop, "minkowskiengine", "0.5.4", files | {"setup.py": own + files["setup.py"]})
    headers = write_files(shop.user.home / "include", {"cblas.h": ""})
    stage.env["CPATH"] = str(headers)


def cloned_project(stage, *gpu):
    clone = Clone(stage.user())
    clone.publish("six")
    clone.write({"requirements.txt": "six\n", "train.py": "import six\n"})
    stage.add("setup", "--source", "pypi", *gpu)


def cloned_on_ampere(stage):
    cloned_project(stage, *AMPERE)


def old_project(stage):
    """Its torch is too old for the GPU."""
    clone = Clone(stage.user())
    clone.publish_torches()
    pins = "torch==2.1.2\ntorchvision==0.16.2\n"
    clone.write({"requirements.txt": pins, "train.py": "import torchvision\n"})
    stage.add("setup", "--source", "pypi", *BLACKWELL)


def downloaded_project(stage):
    cloned_on_ampere(stage)
    stage.prepare("cudamedic setup --download-only")


def scatter_index(stage):
    files = small_package("torch-scatter", "2.1.2", "torch_scatter")
    publish_source(torch_workshop(stage), "torch-scatter", "2.1.2", files)


def git_host(stage):
    """git takes GitHub's addresses for a folder here, and may use no other protocol."""
    host = workshop(stage).user.home / "github"
    folder = write_files(host / "NVlabs/tiny-cuda-nn", project("1.6", "tinycudann"))
    stage.env |= {"GIT_ALLOW_PROTOCOL": "file"}
    stage.prepare(f"git config --global url.{host}/.insteadOf https://github.com/")
    commit = "git -c user.name=x -c user.email=x commit -qm x"
    stage.prepare(f"cd {folder} && git init -q && git add . && {commit} && git tag v1.6")


def own_recipe(stage):
    name = ".config/cudamedic/data/recipes.toml"
    shop = torch_workshop(stage)
    recipes = (PROJECT / "data/recipes.toml").read_text() + example_file(name)
    write_files(shop.user.home, {name: recipes})
    kernel = "#define USE_TEXTURES 1\n#if USE_TEXTURES\n#error no texture references\n#endif\n"
    files = project(**{"csrc/fused.cu": kernel, "kernel.cu": '#include "csrc/fused.cu"\n'})
    asked = 'os.environ.get("FUSED_ARCHS")'
    files["setup.py"] = files["setup.py"].replace('not os.environ.get("NO_CUDA")', asked)
    publish_source(shop, "fused", "1.0", files)


def own_signature(stage):
    name = ".config/cudamedic/data/signatures/site.toml"
    write_files(stage.user().home, {name: example_file(name)})
