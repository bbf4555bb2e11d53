"""Runs a project's setup.py or PEP 517 backend, for the GPUs that `cudamedic build` chose.

    run_backend.py setup.py ARGUMENT...
    run_backend.py BACKEND OUTPUT_FOLDER BACKEND_PATH...

pip would run the backend twice, in a copy of its own, and hold its output back.
This has to work on Python 3.6.
"""

import ast
import functools
import importlib
import importlib.util
import inspect
import os
import runpy
import shlex
import subprocess
import sys
import types
from typing import Any, Callable

LAUNCHERS = os.environ["CUDAMEDIC_LAUNCHERS"]
SOURCE = os.path.join(os.path.dirname(LAUNCHERS), "source")
CHOSEN = dict(os.environ)
CAPABILITIES = [
    divmod(int(name[3:].rstrip("af")), 10)
    for name in CHOSEN["CUDAMEDIC_TARGETS"].split()
    if name.startswith("sm_")
]


def restore(name: str) -> None:
    if name in CHOSEN:
        os.environ[name] = CHOSEN[name]


def route_nvcc() -> None:
    start = subprocess.Popen.__init__

    def start_routed(self: Any, args: Any, *more: Any, **options: Any) -> None:
        is_list = isinstance(args, (list, tuple)) and len(args) > 0
        if is_list and os.path.basename(str(args[0])) == "nvcc":
            args = [os.path.join(LAUNCHERS, "launch"), *args]
        start(self, args, *more, **options)

    setattr(subprocess.Popen, "__init__", start_routed)  # noqa: B010


def show_targets(torch: Any) -> None:
    """The project's own questions about GPUs are answered with the targets. torch's are not."""
    cuda = torch.cuda
    if not CAPABILITIES or torch.version.cuda is None:
        return

    def answer(name: str, reply: Callable[..., Any]) -> None:
        real = getattr(cuda, name)

        def ask(*arguments: Any, **options: Any) -> Any:
            caller = os.path.abspath(sys._getframe(1).f_code.co_filename)
            return (reply if caller.startswith(SOURCE) else real)(*arguments, **options)

        setattr(cuda, name, functools.wraps(real)(ask))

    def capability(device: Any = None) -> Any:
        return CAPABILITIES[device if isinstance(device, int) else 0]

    def properties(device: Any = None) -> Any:
        major, minor = capability(device)
        return types.SimpleNamespace(name=f"sm_{major}{minor}", major=major, minor=minor)

    answer("get_device_capability", capability)
    answer("device_count", lambda: len(CAPABILITIES))
    if not os.path.exists("/dev/nvidiactl") or not cuda.is_available():
        answer("is_available", lambda: True)
        answer("current_device", lambda: 0)
        answer("get_device_properties", properties)
        answer("get_device_name", lambda device=None: properties(device).name)


def steer_extensions(module: Any) -> None:
    """Takes torch's BuildExtension through ninja and the launchers, whatever setup.py asks."""
    join_home = module._join_cuda_home
    nvcc = os.path.join(LAUNCHERS, "nvcc")
    initialize, build = module.BuildExtension.__init__, module.BuildExtension.build_extensions
    arch_flags = getattr(module, "_get_cuda_arch_flags", None)
    os.environ.pop("TORCH_EXTENSION_SKIP_NVCC_GEN_DEPENDENCIES", None)
    tracks_headers = "nvcc_gendeps" in inspect.getsource(module)

    def join_home_or_launcher(*parts: str) -> Any:
        # ninja gets this path as it is, and the shell would split one with a space.
        is_routed = parts == ("bin", "nvcc") and os.path.exists(nvcc) and shlex.quote(nvcc) == nvcc
        return nvcc if is_routed else join_home(*parts)

    def initialize_with_ninja(self: Any, dist: Any, *arguments: Any, **options: Any) -> None:
        sources = [str(path) for extension in dist.ext_modules or [] for path in extension.sources]
        # With ninja, torch compiles C as C++.
        if not any(path.endswith(".c") for path in sources):
            options.pop("use_ninja", None)
        initialize(self, dist, *arguments, **options)

    def build_outside(self: Any) -> None:
        # There the objects outlive a new copy, and a setup.py that deletes its build folder.
        if tracks_headers:
            self.build_temp = os.path.join(os.path.dirname(LAUNCHERS), "objects", "temp", "build")
        restore("MAX_JOBS")
        build(self)

    def known_arch_flags(*arguments: Any) -> Any:
        assert arch_flags is not None
        try:
            return arch_flags(*arguments)
        except (ValueError, IndexError):
            restore("TORCH_CUDA_ARCH_LIST")
            return arch_flags(*arguments)

    module._join_cuda_home = join_home_or_launcher
    module._get_cuda_arch_flags = known_arch_flags
    module.BuildExtension.__init__ = initialize_with_ninja
    module.BuildExtension.build_extensions = build_outside


class AfterImport:
    """Calls a function with a module, if and when the project imports that."""

    def __init__(self, name: str, action: Callable[[Any], None]) -> None:
        self.name, self.action, self.is_finding = name, action, False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != self.name or self.is_finding:
            return None
        self.is_finding = True
        spec: Any = importlib.util.find_spec(name)
        self.is_finding = False
        if spec is not None and spec.origin is not None:
            execute = spec.loader.exec_module

            def execute_and_act(module: Any) -> None:
                execute(module)
                self.action(module)

            spec.loader.exec_module = execute_and_act
        return spec


def setup_calls(script: str) -> int:
    """How many of the script's top-level statements call setup()."""
    with open(script, "rb") as file:
        values = [getattr(statement, "value", None) for statement in ast.parse(file.read()).body]
    called = [value.func for value in values if isinstance(value, ast.Call)]
    return sum(getattr(name, "id", getattr(name, "attr", "")) == "setup" for name in called)


def join_setup_calls(setuptools: Any, count: int) -> None:
    """Several calls make one wheel, under the first one's name. No installer takes more."""
    setup, calls = setuptools.setup, []
    joined: Any = {}

    def collect(**options: Any) -> Any:
        for key, value in options.items():
            if key not in joined:
                joined[key] = value
            elif isinstance(value, dict):
                joined[key] = {**value, **joined[key]}
            elif isinstance(value, (list, tuple)):
                joined[key] = [*joined[key], *(item for item in value if item not in joined[key])]
        calls.append(options)
        return setup(**joined) if len(calls) == count else None

    core: Any = importlib.import_module("distutils.core")
    plain_setup = core.setup
    setuptools.setup = collect
    # setuptools' own setup() ends in that of distutils.
    core.setup = lambda **options: (plain_setup if len(calls) == count else collect)(**options)


def main() -> None:
    route_nvcc()
    sys.meta_path.insert(0, AfterImport("torch", show_targets))
    sys.meta_path.insert(0, AfterImport("torch.utils.cpp_extension", steer_extensions))
    if sys.argv[1] == "setup.py":
        sys.path[0] = os.getcwd()
        sys.argv = sys.argv[1:]
        # This supplies distutils, and gives its setup() the command bdist_wheel.
        setuptools = importlib.import_module("setuptools")
        if setup_calls("setup.py") > 1:
            join_setup_calls(setuptools, setup_calls("setup.py"))
        runpy.run_path(os.path.abspath("setup.py"), run_name="__main__")
        return
    backend, output, *sys.path[:1] = sys.argv[1:]
    name, _, inner = backend.partition(":")
    hooks: Any = importlib.import_module(name)
    functools.reduce(getattr, filter(None, inner.split(".")), hooks).build_wheel(output)


main()
