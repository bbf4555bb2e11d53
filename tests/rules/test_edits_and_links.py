"""Edited and bad packages, the ways between GPUs, and the firmware.

The forms under /sys are those of Linux's drivers/pci/pci-sysfs.c, drivers/iommu/iommu.c,
drivers/infiniband/core/sysfs.c and Documentation/ABI/testing/sysfs-class-net.
"""

import base64
import hashlib
import os
import struct

import pytest

from support.command import ids
from support.rules import rule

BUILDER = "utils/cpp_extension.py"
NINJA = "def _run_ninja_build():\n    command = ['ninja', '-v']\nrun('ninja --version')\n"


def recorded(m, python, name, text):
    path = f"{python.site}/torch/{name}"
    m.write(path, text)
    digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
    row = f"torch/{name},sha256={digest},{len(text)}\r\n"
    m.append(f"{python.site}/torch-2.4.0.dist-info/RECORD", row)
    return path


@rule("package-modified", "compiles no extension", "--version", "--no-cache-dir", goal="build")
def test_the_ninja_edit(m, broken):
    path = recorded(m, m.builder(), BUILDER, NINJA)
    m.write(path, NINJA.replace("'-v'", "'--version'") if broken else NINJA)


@rule("package-modified", "torch/hub.py differs", severity="warning")
def test_an_edit_that_keeps_the_size(m, broken):
    path = recorded(m, m.builder(), "hub.py", "limit = 1\n")
    m.write(path, "limit = 2\n" if broken else "limit = 1\n")
    later = m.path(path).stat().st_mtime + 60
    os.utime(m.path(path), (later, later))


def test_a_file_that_two_wheels_hold_is_no_edit(m):
    python = m.builder()
    path = recorded(m, python, "hub.py", "limit = 1\n")
    m.write(path, "limit = 1000\n")
    assert ids(m.ask("doctor")) == ["package-modified"]
    m.write(f"{python.site}/other-1.0.dist-info/RECORD", "torch/hub.py,sha256=x,13\n")
    assert ids(m.ask("doctor")) == []


def test_shared_files_do_not_crowd_out_an_edit(m):
    python = m.builder()
    shared = [f"shared{number}.py" for number in range(20)]
    for name in [*shared, "hub.py"]:
        m.write(recorded(m, python, name, "limit = 1\n"), "limit = 1000\n")
    rows = "".join(f"torch/{name},sha256=x,13\n" for name in shared)
    m.write(f"{python.site}/other-1.0.dist-info/RECORD", rows)
    (finding,) = m.ask("doctor")["findings"]
    assert "torch/hub.py differs" in str(finding)
    assert "shared0.py" not in str(finding)


def test_conda_edits_files_as_it_installs_them(m):
    m.workstation()
    python = m.python("/opt/conda", kind="conda")
    python.torch()
    m.write(recorded(m, python, "hub.py", "prefix = '/build'\n"), "prefix = '/opt/conda'\n")
    assert ids(m.ask("doctor")) == []


@rule("known-bad-release", "NVIDIA/nccl/issues/1637", "--no-deps", severity="warning")
def test_a_release_that_fails_only_on_several_gpus_of_one_kind(m, broken):
    if broken:
        m.gpu("GeForce RTX 5090")
    m.workstation("GeForce RTX 5090", is_open=True)
    python = m.python()
    python.package("nvidia-nccl-cu12", "2.25.1", "nvidia/nccl")
    python.package("vllm", "0.8.0", "vllm", requires=["nvidia-nccl-cu12==2.25.1"])


@rule("known-bad-release", "triton.ops", severity="warning")
def test_a_release_that_fails_only_beside_another(m, broken):
    python = m.python()
    python.package("bitsandbytes", "0.44.1", "bitsandbytes")
    python.package("triton", "3.2.0" if broken else "3.1.0", "triton")


def pair(m, name="A100-SXM4-40GB"):
    m.gpu(name)
    m.workstation(name)
    return [f"/sys/bus/pci/devices/{bus_id}" for bus_id, _ in m.gpus]


def in_iommu_groups(m, devices, kind):
    for number, device in enumerate(devices):
        m.write(f"/sys/kernel/iommu_groups/{number}/type", kind + "\n")
        m.link(f"{device}/iommu_group", f"/sys/kernel/iommu_groups/{number}")


@rule("gpu-communication-failed", "IOMMU", "iommu=pt", severity="warning")
def test_a_translating_iommu(m, broken):
    in_iommu_groups(m, pair(m), "DMA-FQ" if broken else "identity")


@pytest.mark.parametrize("excuse", ["GeForce", "one GPU", "switched off"])
def test_the_iommu_is_harmless_without_peer_access(m, excuse):
    in_iommu_groups(m, pair(m, "GeForce RTX 3090") if excuse == "GeForce" else pair(m), "DMA")
    m.env |= {
        "one GPU": {"CUDA_VISIBLE_DEVICES": "0"},
        "switched off": {"NCCL_P2P_DISABLE": "1"},
    }.get(excuse, {})
    assert ids(m.ask("doctor")) == []


@rule("gpu-communication-failed", "setpci -s 0000:41:00.0", severity="warning", never=["00:01.0"])
def test_acs_on_a_switch(m, broken):
    def config(control):
        first, acs = (
            struct.pack("<I", 0x0001 | 0x140 << 20),
            struct.pack("<IHH", 0x0D, 0x5F, control),
        )
        return (bytes(0x100) + first).ljust(0x140, b"\0") + acs

    root_port = "/sys/devices/pci0000:00/0000:00:01.0"
    m.write(f"{root_port}/config", config(0x1D))
    m.write(f"{root_port}/0000:41:00.0/config", config(0x1D if broken else 0))
    for device in pair(m):
        place = f"{root_port}/0000:41:00.0/{device.rsplit('/', 1)[1]}"
        m.path(device).rename(m.path(place))
        m.link(device, place)


@pytest.mark.parametrize(
    ("value", "works"),
    [
        ("eth0", False),
        ("ens", True),
        ("=ens", False),
        ("ib0", False),
        ("^lo,docker", True),
        ("^lo,ens", False),
        ("eth0,ens5", True),
    ],
)
def test_nccls_choice_of_interface(m, value, works):
    m.workstation()
    for name, state in {"lo": "unknown", "ens5": "up", "ib0": "down"}.items():
        m.write(f"/sys/class/net/{name}/operstate", state + "\n")
    m.env["NCCL_SOCKET_IFNAME"] = value
    assert ids(m.ask("doctor"), "error") == ([] if works else ["gpu-communication-failed"])


def port(m, device, state, physical, layer="InfiniBand"):
    for name, text in {"state": state, "phys_state": physical, "link_layer": layer}.items():
        m.write(f"/sys/class/infiniband/{device}/ports/1/{name}", text + "\n")


@rule("gpu-communication-failed", "mlx5_0 is INIT", "subnet manager", severity="warning")
def test_infiniband_without_an_active_port(m, broken):
    m.workstation()
    port(m, "mlx5_0", "2: INIT" if broken else "4: ACTIVE", "5: LinkUp")
    port(m, "mlx5_1", "1: DOWN", "3: Disabled")


@rule("gpu-communication-failed", "NCCL_IB_HCA", "mlx5_1 is DOWN", severity="warning")
def test_nccl_is_told_to_use_a_dead_port(m, broken):
    m.workstation()
    port(m, "mlx5_1", "1: DOWN", "2: Polling")
    port(m, "mlx5_10", "4: ACTIVE", "5: LinkUp")
    m.env["NCCL_IB_HCA"] = "=mlx5_1:1" if broken else "mlx5_1"


def regions(*rows):
    return "".join(" ".join(f"0x{number:016x}" for number in row) + "\n" for row in rows)


@rule("system-firmware", "BAR1", "Above 4G Decoding")
def test_a_gpu_without_addresses(m, broken):
    device = m.gpu("A100-SXM4-40GB")
    m.driver_libraries()
    m.driver_modules()
    memory = (0, 0, 0) if broken else (0x38 << 32, (0x48 << 32) - 1, 0x14220C)
    m.write(f"{device}/resource", regions((0xF6000000, 0xF6FFFFFF, 0x40200), memory, (0, 0, 0)))
    if not broken:
        m.load_driver()


def test_the_line_after_a_wide_region_is_no_fault(m):
    m.workstation("H100 80GB HBM3")
    wide = [(0x60 << 32, (0x61 << 32) - 1, 0x14220C), (0, 0, 0)]
    m.write("/sys/bus/pci/devices/0000:01:00.0/resource", regions(*wide, *wide))
    assert ids(m.ask("doctor")) == []
