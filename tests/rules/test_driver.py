"""The driver's kernel module and libraries."""

from support.machine import DRIVER, KERNEL, LIB, MODULES
from support.rules import rule

SECURE_BOOT = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"


def installed_driver(m, loaded, **modules):
    m.gpu()
    m.driver_libraries()
    m.driver_modules(**modules)
    if loaded:
        m.load_driver()


@rule("driver-missing", "RTX 3090", "apt install nvidia-driver-595-open")
def test_gpu_without_driver(m, broken):
    if broken:
        m.gpu()


@rule("driver-missing", "nvidia-driver-470")
def test_kepler_gets_its_last_branch(m, broken):
    m.gpu("Tesla K80") if broken else m.workstation("Tesla K80", "470.256.02")


@rule("driver-missing", "dnf module install nvidia-driver:595-open", never=["apt"])
def test_advice_suits_distribution_and_gpu(m, broken):
    m.distribution("rocky", "9.4", "rhel centos fedora")
    m.gpu("GeForce RTX 5090") if broken else m.workstation("GeForce RTX 5090", is_open=True)


@rule("driver-missing", "libnvidia-compute-580")
def test_module_without_libraries(m, broken):
    m.gpu()
    m.load_driver()
    if not broken:
        m.driver_libraries()


@rule("driver-not-loaded", "6.5.0-41-generic", f"linux-headers-{KERNEL}", "dkms autoinstall")
def test_kernel_upgraded_without_headers(m, broken):
    installed_driver(m, not broken, kernel="6.5.0-41-generic")
    m.folder(f"/var/lib/dkms/nvidia/{DRIVER}")
    m.remove(f"{MODULES}/build")


@rule("driver-not-loaded", "blacklist nouveau", "update-initramfs")
def test_nouveau_holds_the_gpu(m, broken):
    installed_driver(m, not broken)
    if broken:
        m.write("/proc/modules", "nouveau 2433024 1 - Live 0x0\n")


@rule("driver-not-loaded", "/etc/modprobe.d/old.conf:2", never=["apt install"])
def test_blacklisted_module(m, broken):
    installed_driver(m, not broken)
    m.write("/etc/modprobe.d/old.conf", "blacklist nvidiafb\nblacklist nvidia\n")


@rule("driver-not-loaded", "prime-select on-demand", never=["install"])
def test_laptop_switched_to_its_other_gpu(m, broken):
    installed_driver(m, not broken)
    m.write("/etc/prime-discrete", "off\n" if broken else "on-demand\n")


@rule("driver-blocked-by-secure-boot", "is not signed", "mokutil --import")
def test_unsigned_module_under_secure_boot(m, broken):
    installed_driver(m, not broken, signed=not broken)
    m.write(SECURE_BOOT, b"\6\0\0\0\1")


@rule("driver-not-loaded", "modprobe nvidia", never=["Secure Boot"])
def test_unsigned_module_without_secure_boot(m, broken):
    installed_driver(m, not broken)
    m.write(SECURE_BOOT, b"\6\0\0\0\0")


@rule("driver-module-build-failed", "follow_pfn", KERNEL)
def test_dkms_build_failed(m, broken):
    installed_driver(m, not broken, kernel="6.5.0-41-generic")
    m.write(
        f"/var/lib/dkms/nvidia/{DRIVER}/build/make.log",
        f"DKMS make.log for nvidia-{DRIVER} for kernel {KERNEL} (x86_64)\n"
        "os-mlock.c:42:12: error: implicit declaration of function 'follow_pfn'\n",
    )
    m.dpkg("nvidia-dkms-580", DRIVER, state="half-configured" if broken else "installed")


@rule("driver-version-mismatch", "580.82.07", DRIVER, "reboot")
def test_upgraded_without_reboot(m, broken):
    m.workstation()
    m.load_driver("580.82.07" if broken else DRIVER)


@rule("driver-too-old", "525.60.13", "download.pytorch.org/whl/cu118")
def test_driver_older_than_torch(m, broken):
    m.workstation(driver="470.256.02" if broken else "525.60.13")
    m.python().torch("2.4.0", "12.4")


@rule("driver-too-old", "/usr/local/cuda-13.0", goal="build")
def test_driver_older_than_toolkit(m, broken):
    m.workstation(driver="570.133.07")
    m.toolkit("13.0" if broken else "12.9")


@rule("driver-too-old", "JetPack 5.1.2", never=["apt install", "ubuntu-drivers", "whl/cu"])
def test_torch_newer_than_jetpack(m, broken):
    m.jetson()
    m.python().torch("2.4.0", "12.2" if broken else "11.4", code=["sm_87"])


@rule("driver-uvm-unavailable", "/etc/modprobe.d/uvm.conf:1")
def test_uvm_barred_or_merely_not_loaded_yet(m, broken):
    m.workstation()
    m.write("/proc/modules", "nvidia 2 0 - Live 0x0\n")
    m.remove("/dev/nvidia-uvm")
    if broken:
        m.write("/etc/modprobe.d/uvm.conf", "install nvidia_uvm /bin/false\n")


@rule("driver-uvm-unavailable", "no nvidia-uvm.ko")
def test_uvm_module_absent(m, broken):
    m.workstation()
    m.write("/proc/modules", "nvidia 2 0 - Live 0x0\n")
    if broken:
        m.remove(f"{MODULES}/updates/dkms/nvidia-uvm.ko")


@rule("driver-stub-loaded", "/home/ada/.bashrc:2", "export LD_LIBRARY_PATH=/usr/local/cuda/lib64")
def test_stub_on_the_library_path(m, broken):
    m.workstation()
    m.toolkit("12.4")
    m.env["LD_LIBRARY_PATH"] = "/usr/local/cuda/lib64/stubs:/usr/local/cuda/lib64"
    m.write("/home/ada/.bashrc", f"\nexport LD_LIBRARY_PATH={m.env['LD_LIBRARY_PATH']}\n")
    # As installed, the stub has no libcuda.so.1 beside it and does no harm.
    if not broken:
        m.remove("/usr/local/cuda-12.4/lib64/stubs/libcuda.so.1")


@rule("driver-stub-loaded", "/usr/local/lib/libcuda.so.1")
def test_stub_copied_elsewhere(m, broken):
    m.workstation()
    if broken:
        m.library("/usr/local/lib/libcuda.so.1", returns={"cuInit": 34})
    m.ldconfig("/usr/local/lib", LIB)


@rule("driver-compat-unsupported", "804")
def test_compat_on_a_consumer_gpu(m, broken):
    m.workstation("GeForce RTX 3090" if broken else "A100-SXM4-40GB", "535.183.01")
    m.library("/usr/local/cuda-12.9/compat/libcuda.so.575.57.08", "libcuda.so.1")
    m.env["LD_LIBRARY_PATH"] = "/usr/local/cuda-12.9/compat"


@rule("driver-compat-unsupported", "803")
def test_compat_older_than_the_driver(m, broken):
    m.workstation("A100-SXM4-40GB")
    m.library("/usr/local/cuda-12.9/compat/libcuda.so.575.57.08", "libcuda.so.1")
    if broken:
        m.env["LD_LIBRARY_PATH"] = "/usr/local/cuda-12.9/compat"


@rule("driver-gpu-unsupported", "ended with driver 580", "nvidia-driver-580")
def test_driver_dropped_the_gpu(m, broken):
    m.workstation("GeForce GTX 1080", "590.44.01" if broken else DRIVER)


@rule("driver-gpu-unsupported", "open kernel module", "nvidia-driver-580-open")
def test_blackwell_needs_the_open_module(m, broken):
    m.workstation("GeForce RTX 5090", is_open=not broken)


@rule("fabric-manager-unavailable", "is not running", "systemctl enable --now")
def test_fabric_manager_stopped(m, broken):
    m.workstation("H100 80GB HBM3")
    m.pci("0000:83:00.0", "22a3", "068000")
    m.dpkg("nvidia-fabricmanager-580", DRIVER + "-1")
    m.write("/proc/812/comm", "sshd\n" if broken else "nv-fabricmanage\n")


@rule("fabric-manager-unavailable", "580.65.06", f"nvidia-fabricmanager-580={DRIVER}")
def test_fabric_manager_of_another_version(m, broken):
    m.workstation("H100 80GB HBM3")
    m.pci("0000:83:00.0", "22a3", "068000")
    m.dpkg("nvidia-fabricmanager-580", "580.65.06-1" if broken else DRIVER + "-1")
    m.write("/proc/812/comm", "nv-fabricmanage\n")


@rule("gpu-hardware-fault", "0000:01:00.0")
def test_fallen_off_the_bus_or_asleep(m, broken):
    m.workstation()
    device = "/sys/bus/pci/devices/0000:01:00.0"
    m.write(f"{device}/config", b"\xff" * 64)
    m.write(f"{device}/power/runtime_status", "active\n" if broken else "suspended\n")


@rule("library-shadowed", "Windows", "/usr/lib/wsl/lib")
def test_linux_driver_inside_wsl(m, broken):
    if broken:
        m.driver_libraries()
        m.ldconfig(LIB)
    m.wsl()


@rule("library-not-found", "libcuda.so.1", "ldconfig")
def test_driver_off_the_loaders_path(m, broken):
    m.gpu()
    m.load_driver()
    m.driver_libraries(folder="/usr/local/nvidia/lib64")
    m.ldconfig(*([] if broken else ["/usr/local/nvidia/lib64"]))
