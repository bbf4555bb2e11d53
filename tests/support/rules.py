"""The harness that holds every rule to firing on a fault, and to silence on its near miss."""

import re
import subprocess

import pytest

from support.command import ids, told, too_wide

# Commands that remove, replace or overwrite something, or change a mode.
DESTRUCTIVE = re.compile(
    r"\b(purge|autoremove|uninstall|rm|rmmod|chmod|chown|patchelf|restart|cdi generate)\b"
    r"|(?<!-)\bremove\b|--force-reinstall|--upgrade|sed -i|tee (?!-a)|exec mv|\.disabled"
)


def check_advice(finding):
    """The fix is valid shell, and says what else goes with a destructive command."""
    subprocess.run(["bash", "-n", "-c", "\n".join(finding["commands"])], check=True)
    assert not re.search(r"(?<!\$)\{\w+\}", told(finding)), "a sentence lacks its values"
    if any(DESTRUCTIVE.search(command) for command in finding["commands"]):
        assert finding["side_effects"], finding["commands"]
    for command in finding["commands"]:
        if "pip install" in command and "--force-reinstall" in command:
            assert "--no-deps" in command


def rule(finding_id, *phrases, goal=None, severity="error", never=(), beside=()):
    """Makes a test of `build(machine, broken)`.

    The broken machine must give this finding alone, saying each of `phrases` and none of `never`.
    `beside` lists other findings that it earns. The other machine must be healthy.
    """

    def decorate(build):
        @pytest.mark.parametrize("broken", [True, False], ids=["fires", "near-miss"])
        def test(m, broken):
            build(m, broken)
            arguments = ["doctor", *(["--for", goal] if goal else [])]
            report = m.ask(*arguments)
            if not (goal or "").startswith("/"):
                assert m.replay(*arguments) == report
            if not broken:
                assert ids(report) == [], report["findings"]
                assert report["exit"] == 0
                return
            assert sorted(ids(report)) == sorted([finding_id, *beside]), report["findings"]
            finding = next(item for item in report["findings"] if item["id"] == finding_id)
            assert finding["severity"] == severity
            assert report["exit"] == bool(ids(report, "error"))
            assert finding["evidence"]
            for phrase in phrases:
                assert phrase in told(finding)
            for phrase in never:
                assert phrase not in told(finding)
            for each in report["findings"]:
                check_advice(each)
            shown = m.run(*arguments).stdout
            assert f"{severity}[{finding_id}]" in shown
            assert too_wide(shown) == []

        test.finding_id = finding_id
        return test

    return decorate
