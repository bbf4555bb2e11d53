"""Advice that removes, replaces or changes a mode needs evidence, and says what goes with it."""

import subprocess

import pytest
import tomllib

from support.command import PROJECT, ids, told
from support.machine import DRIVER, LIB
from support.rules import DESTRUCTIVE, check_advice, rule

DEBIAN = "535.261.03"


def only_finding(m, *arguments):
    [finding] = [f for f in m.ask("doctor", *arguments)["findings"] if f["severity"] != "note"]
    check_advice(finding)
    return finding


def run_in_root(m, finding):
    """Runs the printed commands that edit files, on the made-up machine's own, and no others."""
    for command in finding["commands"]:
        if command.startswith(("sudo mkdir ", "sudo find ", "sudo sed ")):
            line = command.replace("sudo ", "").replace(" /", f" {m.root}/")
            subprocess.run(["bash", "-ec", line], check=True)


def debian_driver(m, library=DEBIAN):
    """Names, versions and paths as in Debian 12's nvidia-driver 535.261.03-1."""
    m.distribution("debian", "12")
    m.workstation(driver=DEBIAN)
    m.dpkg("nvidia-kernel-common", "20220217+3~deb12u1", ["/lib/udev/rules.d/60-nvidia.rules"])
    m.dpkg("nvidia-installer-cleanup", "20220217+3~deb12u1", ["/usr/lib/nvidia/pre-install"])
    m.dpkg("libcuda1", f"{library}-1", [f"{LIB}/nvidia/current/libcuda.so.{library}"])
    m.dpkg("nvidia-kernel-dkms", f"{DEBIAN}-1", [f"/usr/src/nvidia-current-{DEBIAN}/dkms.conf"])
    m.dpkg("nvidia-driver", f"{DEBIAN}-1", ["/usr/share/doc/x"], depends="nvidia-kernel-dkms")


def ubuntu_driver(m):
    m.workstation()
    m.dpkg("libnvidia-compute-580", DRIVER, [f"{LIB}/libcuda.so.{DRIVER}"])
    m.dpkg("nvidia-dkms-580", DRIVER, [f"/usr/src/nvidia-{DRIVER}/dkms.conf"])


def leftover_branch(m):
    m.dpkg("nvidia-dkms-535", "535.1.2", ["/usr/src/nvidia-535.1.2/dkms.conf"], provides="module")


def test_debians_own_driver_is_healthy(m):
    debian_driver(m)
    m.dpkg(
        "libnvidia-tesla-470-cuda1", "470.256.02", [f"{LIB}/nvidia/tesla-470/libcuda.so.470.256.02"]
    )
    report = m.ask("doctor", "--strict")
    assert (report["findings"], report["exit"]) == ([], 0)


def test_a_transitional_package_is_no_branch(m):
    ubuntu_driver(m)
    m.dpkg("libnvidia-compute-525", "525.147.05", ["/usr/share/doc/libnvidia-compute-525"])
    assert ids(m.ask("doctor")) == []


@rule(
    "system-package-conflict",
    "apt purge nvidia-dkms-535",
    "also removes monitor and dashboard",
    severity="warning",
)
def test_an_unused_branch_goes_with_its_dependents(m, broken):
    ubuntu_driver(m)
    if broken:
        leftover_branch(m)
    m.dpkg("dashboard", "1", depends="libc6, monitor:any (>= 1)")
    m.dpkg("monitor", "1", depends="module")
    m.dpkg("either", "1", depends="nvidia-dkms-535 | nvidia-dkms-580")


@pytest.mark.parametrize("needed", ["nvidia-cuda-toolkit", "nvidia-driver-580"])
def test_no_removal_takes_the_toolkit_or_driver_along(m, needed):
    ubuntu_driver(m)
    leftover_branch(m)
    m.dpkg(needed, "12.0", ["/usr/share/doc/x"], depends="nvidia-dkms-535")
    assert only_finding(m)["commands"] == ["sudo apt --fix-broken install --no-remove"]


def test_halves_of_one_driver_are_not_removed(m):
    debian_driver(m, library="550.163.01")
    assert only_finding(m)["commands"] == ["sudo apt --fix-broken install --no-remove"]


def test_a_working_runfile_driver_is_not_uninstalled(m):
    m.workstation(driver="470.82.01")
    m.program("/usr/bin/nvidia-uninstall")
    m.dpkg("libnvidia-compute-535", "535.1.2", [f"{LIB}/libcuda.so.535.1.2"])
    m.toolkit("12.4")
    findings = m.ask("doctor")["findings"]
    assert sorted(f["id"] for f in findings) == ["driver-too-old", "system-package-conflict"]
    assert [f["commands"] for f in findings] == [[], ["sudo apt-mark hold libnvidia-compute-535"]]


def test_a_runfile_goes_only_after_its_whole_replacement_is_fetched(m):
    ubuntu_driver(m)
    m.dpkg("nvidia-utils-580", f"{DRIVER}-0ubuntu1", ["/usr/bin/nvidia-smi"])
    m.program("/usr/bin/nvidia-uninstall")
    fetch, uninstall, install, _ = only_finding(m)["commands"]
    assert "--download-only" in fetch
    assert uninstall == "sudo nvidia-uninstall"
    assert install.endswith("--reinstall libnvidia-compute-580 nvidia-dkms-580 nvidia-utils-580")


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("linux-modules-nvidia-580-6.5.0-1", "/lib/modules/6.5.0-1/kernel/nvidia-580/nvidia.ko"),
        ("nvidia-kernel-source-580", f"/usr/src/nvidia-{DRIVER}/Makefile"),
    ],
)
def test_a_runfile_stays_when_no_package_has_this_kernels_module(m, name, file):
    m.workstation()
    m.program("/usr/bin/nvidia-uninstall")
    m.dpkg("libnvidia-compute-580", DRIVER, [f"{LIB}/libcuda.so.{DRIVER}"])
    m.dpkg(name, "1.0", [file])
    [command] = only_finding(m)["commands"]
    assert command.startswith("sudo apt-mark hold")


def test_a_variant_that_no_index_has_is_not_uninstalled(m):
    m.workstation()
    python = m.python()
    for name, version in [("onnxruntime", "1.18.0"), ("onnxruntime-gpu", "1.18.0+custom")]:
        python.package(name, version, "onnxruntime")
    [finding] = [f for f in m.ask("doctor")["findings"] if f["id"] == "package-conflict"]
    assert (finding["commands"], "no index" in finding["fix"]) == ([], True)


def test_a_stray_driver_library_goes_without_the_working_one(m):
    m.workstation()
    m.driver_libraries(folder="/usr/local/lib")
    m.library("/usr/local/lib/libcuda.so.590.10.01", "libcuda.so.1", defines=["cuInit"])
    m.ldconfig("/usr/local/lib", LIB)
    run_in_root(m, only_finding(m))
    m.ldconfig()
    assert m.path(f"/usr/local/lib/libcuda.so.{DRIVER}").exists()
    assert ids(m.ask("doctor")) == []


def test_an_upgraded_packages_library_is_no_stray(m):
    m.gpu()
    m.driver_modules()
    m.load_driver("550.54.15")
    m.driver_libraries(folder="/usr/local/lib")
    m.driver_libraries("550.54.15")
    m.dpkg("libnvidia-compute-580", DRIVER, [f"/usr/local/lib/libcuda.so.{DRIVER}"])
    m.ldconfig("/usr/local/lib", LIB)
    assert only_finding(m)["commands"] == ["sudo reboot"]


def test_a_library_that_is_not_the_stacks_is_never_moved(m):
    m.workstation()
    python = m.python()
    python.torch()
    m.library(f"{LIB}/libgomp.so.1", defines=["omp@GOMP_4.0"])
    m.library(
        f"{python.site}/torch/lib/libc10.so",
        needs=["libgomp.so.1"],
        imports=["task@GOMP_5.0@libgomp.so.1"],
    )
    finding = only_finding(m)
    assert (finding["id"], finding["commands"]) == ("library-shadowed", [])


def test_only_the_blocking_lines_of_modprobe_are_commented_out(m):
    m.gpu()
    m.driver_libraries()
    m.driver_modules()
    kept = "blacklist nvidiafb\ninstall nvidia modprobe -i nvidia-current\n"
    m.write("/etc/nvidia/nvidia.conf", kept + "blacklist nvidia\n")
    m.link("/etc/modprobe.d/nvidia.conf", "../nvidia/nvidia.conf")
    run_in_root(m, only_finding(m))
    assert m.path("/etc/modprobe.d/nvidia.conf").is_symlink()
    assert m.path("/etc/nvidia/nvidia.conf").read_text() == kept + "#blacklist nvidia\n"


def test_only_the_closed_node_is_opened(m):
    m.workstation()
    m.write("/dev/nvidiactl", mode=0o000)
    assert only_finding(m)["commands"] == ["sudo chmod a+rw /dev/nvidiactl"]


def test_a_node_that_a_cgroup_denies_gets_no_chmod(m):
    m.workstation()
    # Its owner is refused although others are not, which is how a device cgroup looks.
    m.write("/dev/nvidiactl", mode=0o066)
    finding = only_finding(m)
    assert (finding["commands"], "cgroup" in finding["fix"]) == ([], True)


@pytest.mark.parametrize(
    ("folder", "is_opened"), [("/usr/local/cuda-12.1", True), ("/home/bob/cuda-work", False)]
)
def test_only_a_toolkits_folder_is_opened_to_all(m, folder, is_opened):
    m.toolkit("12.1", folder)
    m.path(folder).chmod(0)
    findings = m.ask("doctor", "--for", "build")["findings"]
    assert any("chmod -R" in told(finding) for finding in findings) == is_opened


def test_a_file_with_other_repositories_is_not_disabled(m):
    url = "https://developer.download.nvidia.com/compute/cuda/repos/ubuntu2204/x86_64"
    m.write("/etc/apt/sources.list.d/all.list", f"deb {url} /\ndeb https://example.org/apt /\n")
    m.write("/etc/apt/trusted.gpg", bytes.fromhex("F60F4B3D7FA2AF80"))
    assert only_finding(m)["commands"][0] == "sudoedit /etc/apt/sources.list.d/all.list"


def test_replacing_torch_names_what_is_compiled_against_it(m):
    m.workstation("GeForce RTX 5090", is_open=True)
    python = m.python()
    python.torch()
    python.extension("fused")
    assert "built again: fused" in m.ask("doctor")["findings"][0]["fix"]


def test_a_companions_fault_leaves_torch_alone(m):
    m.workstation()
    python = m.python()
    python.torch()
    python.package("torchvision", "0.19.0+cpu", "torchvision", {"version.py": "cuda = None\n"})
    forced, completed = only_finding(m)["commands"]
    assert forced.endswith("--force-reinstall --no-deps torchvision==0.19.0")
    assert completed.endswith("pip install torchvision==0.19.0")


@pytest.mark.parametrize("version", ["2.4.0+cu118", "2.4.0a0+f70bd71a48.nv24.06"])
def test_a_build_is_reinstalled_only_from_its_own_index(m, version):
    m.workstation()
    python = m.python()
    python.torch(cuda="11.8", needs=["libgone.so.1"])
    m.remove(f"{python.site}/torch-2.4.0.dist-info")
    m.write(f"{python.site}/torch/version.py", f"__version__ = '{version}'\ncuda = '11.8'\n")
    python.record("torch", version, "torch")
    commands = only_finding(m)["commands"]
    assert len(commands) == (2 if "cu118" in version else 0)
    assert all(f"torch=={version} --index-url" in command for command in commands)


def test_a_wheel_comes_back_in_the_version_that_torch_pins(m):
    m.workstation()
    python = m.python()
    python.torch(needs=["libnccl.so.2"])
    python.record("torch", "2.4.0", "torch", requires=["nvidia-nccl-cu12==2.20.5"])
    assert only_finding(m)["commands"][0].endswith("nvidia-nccl-cu12==2.20.5")


def test_every_signature_says_what_its_command_takes_along():
    files = (PROJECT / "data/signatures").glob("*.toml")
    signatures = [row for file in files for row in tomllib.loads(file.read_text())["signature"]]
    risky = [row for row in signatures if DESTRUCTIVE.search(" ".join(row.get("commands", [])))]
    assert risky
    assert [row["name"] for row in risky if "side_effect" not in row] == []
