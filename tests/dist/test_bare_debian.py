"""A Debian that has nothing but its essential packages. These need root."""

import os
import shutil
import subprocess

import pytest

from support.command import PROJECT

OWN_CERTIFICATES = "usr/local/share/ca-certificates"
PREPARE = """
mount --bind "$0" "$0"
mount --rbind /dev "$0/dev"
mount -t proc proc "$0/proc"
# After chroot the kernel would refuse the user namespaces that the tests make.
cd "$0" && pivot_root . mnt && umount --lazy /mnt
exec bash -ec "$1"
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("debian")
    folder.chmod(0o755)
    subprocess.run(["debootstrap", "--variant=minbase", "bookworm", folder], check=True)
    # It reaches the registries as this machine does.
    shutil.copy("/etc/hosts", folder / "etc")
    if os.path.isdir(f"/{OWN_CERTIFICATES}"):
        shutil.copytree(f"/{OWN_CERTIFICATES}", folder / OWN_CERTIFICATES)
    return folder


def inside(root, script):
    env = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    env |= {"HOME": "/root", "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
    done = subprocess.run(
        ["unshare", "--mount", "bash", "-ec", PREPARE, root, script],
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-20000:]
    return done.stdout


def test_the_deb_needs_nothing_else(root):
    shutil.copy(next((PROJECT / "dist").glob("*.deb")), root / "package.deb")
    said = inside(
        root,
        "dpkg --install /package.deb\n"
        "setpriv --reuid=65534 --regid=65534 --clear-groups env HOME=/ cudamedic doctor\n"
        "dpkg --purge cudamedic",
    )
    assert "No problem" in said
    assert not list(root.glob("usr/**/*cudamedic*"))


def test_the_commands_of_the_readme(root):
    subprocess.run(["git", "clone", "--quiet", PROJECT, root / "source"], check=True)
    shown = [line.split("#")[0].strip() for line in (PROJECT / "README.md").read_text().split("\n")]
    commands = [line for line in shown if line.startswith("make ")]
    assert commands == ["make doctor", "make install PREFIX=~/.local", "make test"]
    said = inside(root, "\n".join(["apt-get install --yes make", "cd /source", *commands]))
    assert "No problem" in said
    assert " passed" in said.splitlines()[-1]
    print(said.splitlines()[-1])
