"""Made-up machines: real ELF files, with /proc and /sys standing for hardware."""

from support.python import PythonEnvironment
from support.tree import Tree
from support.versions import cudart_soname, number

KERNEL = "6.8.0-45-generic"
LIB = "/usr/lib/x86_64-linux-gnu"
MODULES = f"/lib/modules/{KERNEL}"
DRIVER = "580.95.05"
PCI_IDS = {
    "Tesla K80": "102d",
    "GeForce GTX 1080": "1b80",
    "GeForce RTX 2070": "1f02",
    "A100-SXM4-40GB": "20b0",
    "GeForce RTX 3090": "2204",
    "H100 80GB HBM3": "2330",
    "GeForce RTX 5090": "2b85",
}


class Machine(Tree):
    def __init__(self, root):
        super().__init__(root)
        self.gpus = []
        self.distribution("ubuntu", "22.04", "debian")
        self.write("/proc/sys/kernel/hostname", "lab-7\n")
        self.write("/proc/sys/kernel/osrelease", KERNEL + "\n")
        self.write("/proc/meminfo", f"MemTotal:       {64 << 20} kB\n")
        self.write("/sys/devices/system/cpu/online", "0-7\n")
        self.folder(f"{MODULES}/build")
        self.glibc("2.35")
        self.gcc("11")

    def distribution(self, name, release, like=""):
        self.write("/etc/os-release", f'ID={name}\nID_LIKE="{like}"\nVERSION_ID="{release}"\n')

    def glibc(self, version):
        self.library(f"{LIB}/libc.so.6", defines=["puts@GLIBC_2.2.5", f"late@GLIBC_{version}"])

    def gcc(self, version, *, default=True):
        for name in ("gcc", "g++"):
            self.program(f"/usr/bin/{name}-{version}")
            if default:
                self.link(f"/usr/bin/{name}", f"{name}-{version}")

    def dpkg(self, name, version, files=(), state="installed", depends="", provides=""):
        self.append(
            "/var/lib/dpkg/status",
            f"Package: {name}\nStatus: install ok {state}\nArchitecture: amd64\n"
            f"Version: {version}\nDepends: {depends}\nProvides: {provides}\n"
            "Description: text\n Package: cuda-in-a-description\n\n",
        )
        self.write(f"/var/lib/dpkg/info/{name}.list", "".join(file + "\n" for file in files))

    def pci(self, bus_id, device, kind):
        folder = f"/sys/bus/pci/devices/{bus_id}"
        for name, value in {"vendor": "10de", "device": device, "class": kind}.items():
            self.write(f"{folder}/{name}", f"0x{value}\n")
        self.write(f"{folder}/config", b"\xde\x10" + bytes.fromhex(device)[::-1])
        return folder

    def gpu(self, name="GeForce RTX 3090"):
        bus_id = f"0000:{len(self.gpus) + 1:02x}:00.0"
        self.gpus.append((bus_id, name))
        return self.pci(bus_id, PCI_IDS[name], "030000")

    def driver_libraries(self, version=DRIVER, folder=LIB):
        self.library(f"{folder}/libcuda.so.{version}", "libcuda.so.1", defines=["cuInit"])
        self.library(f"{folder}/libnvidia-ml.so.{version}", "libnvidia-ml.so.1")

    def driver_modules(self, kernel=KERNEL, *, signed=False):
        for name in ("nvidia", "nvidia-uvm"):
            content = "module" + ("~Module signature appended~\n" if signed else "")
            self.write(f"/lib/modules/{kernel}/updates/dkms/{name}.ko", content)

    def load_driver(self, version=DRIVER, *, is_open=False):
        module = "Open Kernel Module for x86_64" if is_open else "x86_64 Kernel Module"
        self.write(
            "/proc/driver/nvidia/version",
            f"NVRM version: NVIDIA UNIX {module}  {version}  Tue Sep 23 10:11:16 UTC 2025\n"
            "GCC version:  gcc version 11.4.0 (Ubuntu 11.4.0-1ubuntu1~22.04)\n",
        )
        self.write("/proc/modules", "nvidia_uvm 1 0 - Live 0x0\nnvidia 2 1 nvidia_uvm, Live 0x0\n")
        for index, (bus_id, name) in enumerate(self.gpus):
            self.link(f"/sys/bus/pci/devices/{bus_id}/driver", "../../drivers/nvidia")
            self.write(
                f"/proc/driver/nvidia/gpus/{bus_id}/information",
                f"Model: \t\t NVIDIA {name}\nGPU UUID: \t GPU-{index}f00ba47-1c2d\n"
                f"Device Minor: \t {index}\nGPU Excluded:\t No\n",
            )
            self.write(f"/dev/nvidia{index}", mode=0o666)
        for node in ("nvidiactl", "nvidia-uvm"):
            self.write(f"/dev/{node}", mode=0o666)
        self.write("/usr/bin/nvidia-modprobe", mode=0o4755)

    def workstation(self, gpu="GeForce RTX 3090", driver=DRIVER, **module):
        """A GPU with a working driver."""
        self.gpu(gpu)
        self.driver_libraries(driver)
        self.driver_modules()
        self.load_driver(driver, **module)

    def jetson(self, l4t="R35 (release), REVISION: 4.1", chip="tegra234"):
        self.remove(LIB)
        self.remove("/usr/bin")
        self.arch = "aarch64"
        self.library("/usr/lib/aarch64-linux-gnu/libc.so.6", defines=["puts@GLIBC_2.31"])
        self.library("/usr/lib/aarch64-linux-gnu/libcuda.so.1.1", defines=["cuInit"])
        self.write("/etc/nv_tegra_release", f"# {l4t}, GCID: 33958178, BOARD: t186ref\n")
        self.write("/proc/device-tree/model", "NVIDIA Orin NX Developer Kit\0")
        self.write("/proc/device-tree/compatible", f"nvidia,p3768\0nvidia,{chip}\0")
        self.write("/dev/nvmap", mode=0o666)

    def wsl(self):
        self.write("/proc/sys/kernel/osrelease", "5.15.153.1-microsoft-standard-WSL2\n")
        self.write("/dev/dxg", mode=0o666)
        self.library("/usr/lib/wsl/lib/libcuda.so.1.1", copied=True, defines=["cuInit"])
        self.ldconfig("/usr/lib/wsl/lib")

    def toolkit(self, version, path=None, *, headers=None, cublas=True, active=True):
        """A toolkit in NVIDIA's layout. An active one is on PATH and behind /usr/local/cuda."""
        path = path or f"/usr/local/cuda-{version}"
        banner = f"Cuda compilation tools, release {version}, V{version}.89"
        self.program(f"{path}/bin/nvcc", text=banner)
        major, minor = number(headers or version)
        macro = f"#define CUDART_VERSION {major * 1000 + minor * 10}\n"
        self.write(f"{path}/include/cuda_runtime_api.h", macro)
        for header in ("cublas_v2.h", "cusparse.h", "cusolverDn.h") if cublas else ():
            self.write(f"{path}/include/{header}")
        runtime = f"{path}/lib64/libcudart.so.{version}.89"
        self.library(runtime, cudart_soname(version), linkable=True)
        self.library(f"{path}/lib64/stubs/libcuda.so", "libcuda.so.1", returns={"cuInit": 34})
        if active:
            self.link("/usr/local/cuda", path)
            self.env["PATH"] = f"{path}/bin:" + self.env["PATH"]
        return path

    def version_header(self, path, names, version):
        pairs = zip(names, number(version), strict=True)
        self.write(path, "".join(f"#define {name} {part}\n" for name, part in pairs))

    def cudnn_header(self, version, folder="/usr/include"):
        self.write(f"{folder}/cudnn.h")
        name = "cudnn.h" if number(version) < (8,) else "cudnn_version.h"
        macros = ("CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL")
        self.version_header(f"{folder}/{name}", macros, version)

    def cudnn(self, version, folder=LIB, *, include="/usr/include", copied=False):
        major, minor, patch = number(version)
        value = major * (10000 if major > 8 else 1000) + minor * 100 + patch
        self.library(
            f"{folder}/libcudnn.so.{version}",
            linkable=bool(include),
            copied=copied,
            returns={"cudnnGetVersion": value},
            runpath="$ORIGIN",
        )
        eight = [f"{kind}_{use}" for kind in ("ops", "cnn", "adv") for use in ("infer", "train")]
        for part in {8: eight, 9: ["graph", "ops", "cnn", "adv"]}.get(major, ()):
            self.library(f"{folder}/libcudnn_{part}.so.{version}", copied=copied)
        if include:
            self.cudnn_header(version, include)

    def tensorrt(self, version, folder=LIB, *, include="/usr/include"):
        self.library(f"{folder}/libnvinfer.so.{version}", linkable=True)
        macros = ("NV_TENSORRT_MAJOR", "NV_TENSORRT_MINOR", "NV_TENSORRT_PATCH")
        self.version_header(f"{include}/NvInferVersion.h", macros, version)

    def build_tools(self, cmake="3.22"):
        for program in ("ninja", "cmake", "luarocks"):
            self.program(f"/usr/bin/{program}")
        self.folder(f"/usr/share/cmake-{cmake}")
        self.write("/usr/include/cblas.h")
        self.write("/usr/include/boost/version.hpp")

    def python(self, prefix="/home/ada/venv", **options):
        return PythonEnvironment(self, prefix, **options)

    def builder(self, cuda="12.1", *, torch="2.4.0", gpu="GeForce RTX 3090", toolkit=True):
        """A machine that can build torch extensions. Returns its Python environment."""
        if gpu:
            self.workstation(gpu, is_open="5090" in gpu)
        if toolkit:
            self.toolkit(cuda if toolkit is True else toolkit)
        self.build_tools()
        python = self.python()
        python.torch(torch, cuda)
        return python
