"""A machine as a description, which the commands of a remedy can change.

It stands in for apt, pip and conda, and follows their rules: pip keeps any installed build that
meets a requirement unless forced, and PyPI has only torch's default build.
"""

import re
import shlex
import subprocess
from dataclasses import dataclass, field

from packaging.specifiers import SpecifierSet

from support.tables import releases, torch_builds, torch_code

PYTHON = "3.11"
DEBIANS_OWN = {"nvidia-driver": "535", "nvidia-tesla-470-driver": "470"}
HARMLESS = re.compile(r"wget |sudo (dpkg -i|apt update|reboot|apt install linux-headers)")
TORCHVISION = releases("torchvision")
JAX = releases("jax")
JAX_LIBRARIES = {
    "11": "cudart.so.11.0 cublas.so.11 cufft.so.10 cusparse.so.11 cudnn.so.8",
    "12": "cudart.so.12 cublas.so.12 cufft.so.11 cusparse.so.12 cudnn.so.8 cudnn.so.9",
    "13": "cudart.so.13 cublas.so.13 cufft.so.12 cusparse.so.12 cudnn.so.9",
}


def torch_pin(torchvision):
    return next(row for row in TORCHVISION if torchvision in row["versions"])["needs"]["torch"]


def has_wheel(row):
    return PYTHON in SpecifierSet(row["needs"].get("python", ""))


@dataclass
class World:
    gpu: str
    driver: str | None
    is_open: bool
    distribution: tuple
    compilers: list
    toolkits: list
    kind: str
    # A name to its version and its CUDA, which is None for a CPU build.
    packages: dict = field(default_factory=dict)
    variables: dict = field(default_factory=dict)
    # JAX's CUDA plug-ins, by major version, which stay until they are uninstalled.
    plugins: dict = field(default_factory=dict)

    def build(self, m):
        m.distribution(*self.distribution)
        if self.driver:
            m.workstation(self.gpu, self.driver, is_open=self.is_open)
        else:
            m.gpu(self.gpu)
        m.remove("/usr/bin/g++-11")
        m.remove("/usr/bin/gcc-11")
        for version in self.compilers:
            m.gcc(version, default=version == self.compilers[0])
        for version in self.toolkits:
            m.toolkit(version, active=version == self.toolkits[0])
        m.build_tools()
        python = m.python(kind=self.kind)
        for name, (version, cuda) in self.packages.items():
            getattr(self, "build_" + name)(python, version, cuda)
        m.env |= self.variables

    def build_torch(self, python, version, cuda):
        code = torch_code(version, cuda) if cuda else ()
        python.torch(version, cuda, code=code)

    def build_torchvision(self, python, version, cuda):
        tag = "+cu" + cuda.replace(".", "") if cuda else "+cpu"
        files = {"version.py": f"__version__ = '{version}{tag}'\n"}
        python.package("torchvision", version, "torchvision", files, ["torch" + torch_pin(version)])

    def build_jax(self, python, version, cuda):
        python.package("jaxlib", version, "jaxlib", {"version.py": f"__version__ = '{version}'\n"})
        for major, own in self.plugins.items():
            self.build_plugin(python, own, major)

    def build_plugin(self, python, version, cuda):
        python.package(f"jax-cuda{cuda}-plugin", version, f"jax_cuda{cuda}_plugin")
        # The plugin's extra brings NVIDIA's wheels, which the plugin finds by its RUNPATH.
        names = JAX_LIBRARIES[cuda].split()
        for name in names:
            python.wheel_library("all", "lib" + name, cuda + ".1")
        python.tree.library(
            f"{python.site}/jax_plugins/xla_cuda{cuda}/xla_cuda_plugin.so",
            runpath="$ORIGIN/../../nvidia/all/lib",
        )

    def run(self, line, environment):
        words = shlex.split(line)
        if words[0] in ("export", "unset"):
            self.set_variable(line, words[1].split("=")[0], environment)
        elif HARMLESS.match(line):
            pass
        elif words[:3] == ["sudo", "apt", "install"]:
            self.apt_install(words[3])
        elif words[:3] == ["cudamedic", "install", "--system"]:
            self.apt_install(words[3] + ("-open" if "5090" in self.gpu else ""))
        elif words[:2] == ["cudamedic", "install"] and words[2].startswith("cuda@"):
            self.toolkits.insert(0, words[2].removeprefix("cuda@"))
            self.compilers.insert(0, "9" if int(self.toolkits[0].split(".")[0]) < 12 else "11")
            self.variables.clear()
        elif "uninstall" in words:
            for major in re.findall(r"jax-cuda(\d+)-plugin", line):
                self.plugins.pop(major, None)
        elif words[:2] == ["cudamedic", "install"] and words[2].startswith("gcc@"):
            self.compilers.insert(0, words[2].removeprefix("gcc@"))
        else:
            assert "pip" in words, line
            assert (words[0] == "uv") == (self.kind == "uv"), line
            self.pip_install(words)

    def set_variable(self, line, name, environment):
        script = f'{line}; printf %s "${{{name}-}}"'
        done = subprocess.run(
            ["/bin/bash", "-c", script],
            env=environment | self.variables,
            capture_output=True,
            text=True,
            check=True,
        )
        self.variables[name] = done.stdout

    def apt_install(self, package):
        if found := re.fullmatch(r"cuda-toolkit-(\d+)-(\d+)", package):
            self.toolkits.append(".".join(found.groups()))
        elif found := re.fullmatch(r"g\+\+-(\d+)", package):
            self.compilers.append(found[1])
        else:
            branch = DEBIANS_OWN.get(package) or "".join(re.findall(r"\d+", package))
            self.driver = f"{branch}.300.01" if branch else self.driver
            self.is_open = "open" in package

    def pip_install(self, words):
        tag = next((word.rsplit("/", 1)[1] for word in words if "pytorch.org" in word), None)
        for word in words[words.index("install") + 1 :]:
            assert word not in ("torch", "torchvision", "--upgrade"), "every version is exact"
            if found := re.fullmatch(r"jax\[cuda(\d+)(?:_pip)?\]==(.+)", word):
                assert any(found[2] in row["versions"] and has_wheel(row) for row in JAX)
                self.packages["jax"] = (found[2], None)
                self.plugins[found[1]] = found[2]
            found = re.fullmatch(r"(torch|torchvision)==([\d.]+)(\+\w+)?", word)
            if not found:
                continue
            name, version, local = found.groups()
            is_met = self.packages.get(name, [None])[0] == version and not local
            if is_met and "--force-reinstall" not in words:
                continue
            torch = version if name == "torch" else self.packages["torch"][0]
            if "--no-deps" in words and name != "torch" and torch_pin(version).startswith("=="):
                torch = torch_pin(version).removeprefix("==")
            assert name == "torch" or torch in SpecifierSet(torch_pin(version))
            self.packages[name] = (version, self.served_build(torch, tag))

    def served_build(self, torch, tag):
        if tag == "cpu":
            return None
        builds = {
            "cu" + row["prefers"]["cuda"].replace(".", ""): row for row in torch_builds(torch)
        }
        row = builds[tag] if tag else next(row for row in builds.values() if row.get("default"))
        assert has_wheel(row)
        return row["prefers"]["cuda"]
