"""A setup.py that downloads by itself. These scripts note what they saw, and stop."""

import json
import os
import subprocess

import pytest

from support.command import BINARY
from support.workshop import project

NOTE = """
import json, os
json.dump(seen, open(os.environ["HOME"] + "/seen", "w"))
raise SystemExit(1)
"""
SWITCHES = """
import os
# os.getenv("IN_A_COMMENT_FORCE_BUILD")
seen = [
    os.getenv("FIRST_FORCE_BUILD", "FALSE") == "TRUE",
    os.environ.get('SECOND_FORCE_BUILD', '0') == '1',
    os.getenv(
        "THIRD_FORCE_BUILD", "False"
    ) == "True",
    os.getenv("USERS_FORCE_BUILD", "FALSE") == "TRUE",
    os.getenv("OTHER_FORCE_BUILD_CUDA"),
    os.getenv("IN_A_COMMENT" + "_FORCE" + "_BUILD"),
]
"""
DOWNLOAD = """
import os, socket, urllib.request
try:
    got = urllib.request.urlopen(os.environ["CUDAMEDIC_MIRROR"] + "/file").read().decode()
except OSError:
    got = None
with socket.create_server(("127.0.0.1", 0)) as own:
    socket.create_connection(own.getsockname()).close()
seen = [got, os.getuid(), "https_proxy" in os.environ, os.getenv("PIP_NO_INDEX")]
"""
NO_NAMESPACES = "#include <errno.h>\nint unshare(int flags) { errno = EPERM; return -1; }\n"


def seen_by(shop, script, *options, before=()):
    source = shop.source(project(**{"setup.py": script + NOTE}))
    command = [*before, BINARY, "build", "--yes", "--gpu", "sm_75", *options, source]
    env = shop.env | {"ASAN_OPTIONS": "verify_asan_link_order=0"}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    return json.loads((shop.user.home / "seen").read_text()), " ".join(done.stdout.split())


def test_its_switch_for_compiling_is_set(shop):
    shop.env["USERS_FORCE_BUILD"] = "FALSE"
    seen, said = seen_by(shop, SWITCHES)
    assert seen == [True, True, True, False, None, None]
    assert "FIRST_FORCE_BUILD=TRUE, so that" in said


def test_it_has_the_network_without_offline(shop):
    shop.user.mirror.put("file", "fetched")
    assert seen_by(shop, DOWNLOAD)[0] == ["fetched", os.getuid(), False, None]


@pytest.mark.parametrize("means", ["privilege", "user namespace", "proxy"])
def test_offline_takes_the_network_away(shop, means):
    shop.user.mirror.put("file", "fetched")
    shop.env["no_proxy"] = "127.0.0.1"
    before = []
    if means == "user namespace" and os.getuid() == 0:
        before = ["/usr/bin/setpriv", "--bounding-set=-sys_admin"]
    if means == "proxy":
        shop.env["LD_PRELOAD"] = str(shop.user.home / "refusal.so")
        command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", shop.env["LD_PRELOAD"]]
        subprocess.run(command, input=NO_NAMESPACES, text=True, check=True)
    seen, said = seen_by(shop, DOWNLOAD, "--offline", before=before)
    assert seen == [None, os.getuid(), means == "proxy", "1"]
    assert ("only a dead proxy" in said) == (means == "proxy")
    assert shop.user.mirror.requests == []
