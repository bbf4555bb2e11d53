"""The real systemd keeps a service from the device nodes, whose mode allows everyone."""

import pytest
from vm_guest import USER
from vm_treatment import DEAD_CARD, ask, assert_no_complaint, diagnose, explain, failure, follow

from support.command import ids, told

pytest_plugins = ["vm_fixtures"]

HIDDEN = "gpu-not-visible"
UNIT = """\
[Service]
Type=oneshot
User={user}
ExecStart=/bin/sh -c ': < /dev/nvidiactl'
{setting}
"""
# What the user types when the fix opens an editor.
EDITOR = """\
#!/bin/sh
printf '%s\\n' [Service] PrivateDevices=no DevicePolicy=auto DeviceAllow= > "$1"
"""
CLOSED_SCOPE = "sudo systemd-run --quiet --scope --property DevicePolicy=closed --uid " + USER


@pytest.fixture
def served(vm):
    """The nodes exist, as they do after any program has used the driver."""
    vm.sh("nvidia-modprobe -c 0 -c 255")
    assert vm.sh("stat -c %a /dev/nvidia0 /dev/nvidiactl").text.split() == ["666", "666"]
    return vm


@pytest.mark.parametrize("setting", ["PrivateDevices=yes", "DevicePolicy=closed"])
def test_unit_without_devices(served, setting):
    served.write("/etc/systemd/system/train.service", UNIT.format(user=USER, setting=setting))
    served.write("/usr/local/bin/editor", EDITOR, mode=0o755)
    failure(served, "systemctl start train")
    follow(served, diagnose(served, HIDDEN, options="--unit train", besides=DEAD_CARD))
    served.sh("systemctl start train")
    assert ids(ask(served, "doctor --unit train")) == [DEAD_CARD]


def test_denied_by_the_device_cgroup(served):
    assert "Operation not permitted" in failure(served, f"{CLOSED_SCOPE} cat /dev/nvidiactl")
    finding = diagnose(served, HIDDEN, within=CLOSED_SCOPE)
    assert "chmod" not in told(finding)
    said = failure(served, f"{CLOSED_SCOPE} nvidia-smi")
    assert "chmod" not in told(explain(served, said, HIDDEN, within=CLOSED_SCOPE))
    granted = CLOSED_SCOPE + "".join(
        f" --property 'DeviceAllow=/dev/{node} rw'" for node in ("nvidiactl", "nvidia0")
    )
    served.sh(f"{granted} sh -c ': <> /dev/nvidiactl'")
    assert_no_complaint(served, within=granted)
