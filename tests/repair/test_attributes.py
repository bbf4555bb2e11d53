"""An edited file keeps its ACL, its extended attributes and its label."""

import errno
import os
import struct

import pytest

from support import broken, releases

RC = "/home/ada/dotfiles/bashrc"
ANYONE = 2**32 - 1


def acl(named_user):
    """Linux's form of user::rw- user:N:rw- group::--- mask::rw- other::---."""
    entries = [(1, 6, ANYONE), (2, 6, named_user), (4, 0, ANYONE), (16, 6, ANYONE), (32, 0, ANYONE)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)


def give(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        if error.errno not in (errno.ENOTSUP, errno.EPERM):
            raise
        pytest.skip(f"{name} cannot be set here")


def permissions(path):
    return path.stat().st_mode, {name: os.getxattr(path, name) for name in os.listxattr(path)}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("system.posix_acl_access", acl(os.geteuid())),
        ("user.origin", b"\0\xff"),
        ("user.empty", b""),
        ("security.selinux", b"unconfined_u:object_r:user_home_t:s0\0"),
    ],
    ids=["acl", "bytes", "empty", "label"],
)
def test_through_fix_and_undo(m, name, value):
    arguments = broken.wrong_variable(m)
    give(m.path(RC), name, value)
    before = permissions(m.path(RC))
    assert m.ask("fix", "--yes", *arguments)["cured"]
    assert permissions(m.path(RC)) == before
    m.ask("undo", "--yes")
    assert permissions(m.path(RC)) == before


def test_the_folders_default_acl_is_not_gained(m):
    arguments = broken.wrong_variable(m)
    give(m.path(RC).parent, "system.posix_acl_default", acl(os.geteuid()))
    before = permissions(m.path(RC))
    assert m.ask("fix", "--yes", *arguments)["cured"]
    assert permissions(m.path(RC)) == before


def test_a_change_of_mode_is_undone_in_the_acl_too(m):
    broken.unreadable_cudnn(m)
    header = m.path("/usr/include/cudnn.h")
    give(header, "system.posix_acl_access", acl(os.geteuid()))
    header.chmod(0o200)
    before = permissions(header)
    assert m.ask("fix", "--yes")["cured"]
    m.ask("undo", "--yes")
    assert permissions(header) == before


def test_a_lock_that_is_written_anew(user):
    user.mirror.manifest("cuda", "12.4.1", releases.toolkit("12.4.1"))
    (user.work / "cudamedic.toml").write_text('needs = ["cuda@12.4"]')
    user.install()
    lock = user.work / "cudamedic.lock"
    give(lock, "system.posix_acl_access", acl(os.geteuid()))
    before = permissions(lock)
    (user.work / "cudamedic.toml").write_text('needs = ["cuda@12"]')
    user.install()
    assert (permissions(lock), '"cuda@12"' in lock.read_text()) == (before, True)
