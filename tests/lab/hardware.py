"""The /proc and /sys of a machine with one NVIDIA card, before any module is loaded.

The card's files follow Documentation/ABI/testing/sysfs-bus-pci and PCI/sysfs-pci.rst in Linux.
"""

from dataclasses import dataclass

from support.tree import Tree

CARD = "/sys/bus/pci/devices/0000:01:00.0"
# The start, end and flags of the registers, the 64-bit memory window, and the unused regions.
REGIONS = [(0xF6000000, 0xF6FFFFFF, 0x40200), (0xE0000000, 0xEFFFFFFF, 0x14220C), *[(0, 0, 0)] * 5]
REAL_PROC = "/.proc"
# What the real procfs answers. It cannot be given new files, so /proc is a folder of links to it.
FROM_REAL_PROC = "1 self thread-self mounts cpuinfo meminfo stat uptime loadavg filesystems"


@dataclass
class Card:
    model: str
    device: str
    last_branch: int = 999


AMPERE = Card("NVIDIA GeForce RTX 3090", "2204")
KEPLER = Card("NVIDIA GeForce GTX 770", "1184", last_branch=470)


def make_proc(tree: Tree):
    for name in [*FROM_REAL_PROC.split(), "sys/kernel/random", "sys/kernel/cap_last_cap"]:
        tree.link(f"/proc/{name}", f"{REAL_PROC}/{name}")
    tree.write("/proc/sys/kernel/hostname", "lab\n")
    tree.write("/proc/sys/kernel/modprobe", "/sbin/modprobe\n")
    tree.write("/proc/sys/kernel/osrelease", "none\n")
    tree.folder("/proc/driver")


def plug_in(tree: Tree, card: Card):
    place = "devices/pci0000:00/0000:01:00.0"
    alias = f"pci:v000010DEd0000{card.device.upper()}sv000010DEsd00000000bc03sc00i00"
    for name, value in {
        "vendor": "0x10de",
        "device": f"0x{card.device}",
        "class": "0x030000",
        "irq": "142",
        "resource": "\n".join(" ".join(f"{number:#018x}" for number in row) for row in REGIONS),
        "modalias": alias,
        "power/runtime_status": "active",
    }.items():
        tree.write(f"/sys/{place}/{name}", value + "\n")
    header = b"\xde\x10" + bytes.fromhex(card.device)[::-1] + bytes.fromhex("07041000a1000003")
    tree.write(f"/sys/{place}/config", header.ljust(64, b"\0"))
    tree.link(CARD, f"../../../{place}")
    tree.folder("/sys/module")
    tree.write("/etc/lab-card", f"MODEL='{card.model}'\nLAST_BRANCH={card.last_branch}\n")
