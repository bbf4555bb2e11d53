"""`--json` always gives one object, no option is ignored, and `--strict` misses nothing."""

import gzip
import json
import signal
import subprocess

import pytest

from support.command import BINARY
from support.user import GPU

ASSUMED = " ".join(GPU)
KNOWN_ERROR = b"ImportError: libcudnn.so.8: cannot open shared object file: No such file\n"
FILLER = "".join(f"{number}\n" for number in range(50_000)).encode()
ANY_STATUS = (0, 1, 2, 3)


@pytest.mark.parametrize(
    ("line", "status", "code", "words"),
    [
        ("doctor --pyton x", 2, "usage", "--python"),
        ("frobnicate", 2, "usage", "frobnicate"),
        ("trace", 2, "usage", "required"),
        ("use --target x", 2, "usage", "--target"),
        ("plan /no/file.txt", 2, "bad-input", "/no/file.txt"),
        ("explain /no/file.log", 2, "bad-input", "/no/file.log"),
        ("explain --id nosuch", 2, "bad-input", "nosuch"),
        ("doctor --from /dev/null", 2, "bad-input", "/dev/null"),
        (f"plan cuda@10.2 torch@2.4 {ASSUMED}", 1, "refused", "10.2"),
        (f"install cuda@12.4 {ASSUMED} --yes --offline", 3, "unfinished", "cache"),
        ("snapshot -o /dev/full", 3, "unfinished", "/dev/full"),
    ],
)
def test_a_failure_is_one_object(user, line, status, code, words):
    document = json.loads(user.run(*line.split(), "--json", statuses=(status,)).stdout)
    assert (document["schema"], document["error"]["code"]) == (1, code)
    assert words in document["error"]["message"]


@pytest.mark.parametrize("line", ["doctor --pyton x", "trace", "clean --strict"])
def test_a_value_of_the_json_flag_holds_for_a_usage_error(user, line):
    document = json.loads(user.run(*line.split(), "--json=true", statuses=(2,)).stdout)
    assert document["error"]["code"] == "usage"
    assert user.run(*line.split(), "--json=false", statuses=(2,)).stdout == ""


@pytest.mark.parametrize(
    "line",
    [
        "--help", "--version", "doctor --help", "explain --all", "explain --id driver-missing",
        "snapshot --schema", "snapshot -o s.json", "report -o r.json", "report -o /dev/stdout",
 "undo", "undo --list",
        "use", "use cuda", "remove cuda --yes", "clean --yes", "fix", "env --cuda 9.0", "fleet .",
        "verify --only driver", "apply nonsense", "man", "completion bash", "run -- true",
        f"install cuda@12.4 {ASSUMED}", "build nosuch --offline --yes --python /usr/bin/python3",
    ],
)  # fmt: skip
def test_every_outcome_is_one_object(user, line):
    command, *rest = line.split()
    done = user.run(command, "--json", *rest, statuses=ANY_STATUS)
    document = json.loads(done.stdout)
    assert document["schema"] == 1
    if done.returncode != 1:
        assert ("error" in document) == (done.returncode != 0)


def test_an_interruption_is_one_object(user):
    user.mirror.put("cuda/redist/redistrib_12.4.1.json", "{" * 100)
    user.mirror.faults["redist"] = "stall"
    command = [BINARY, "install", "cuda@12.4", "--yes", "--json", *GPU]
    with subprocess.Popen(command, env=user.env, stdout=subprocess.PIPE) as process:
        assert user.mirror.has_stalled.wait(120)
        process.send_signal(signal.SIGINT)
        assert json.load(process.stdout)["error"]["code"] == "interrupted"


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("diff s.json s.json --kernel nosuch", "--kernel"),
        ("diff s.json s.json --python /no", "--python"),
        ("fleet s.json --remote /no", "--remote"),
        ("explain --no-host s.json --gpu sm_90", "--gpu"),
        ("explain --id driver-missing --for build", "--for"),
        ("--python /no undo", "--python"),
        ("use --target s.json", "--target"),
        ("undo --list --forget", "--forget"),
        ("clean --strict", "--strict"),
        ("trace /bin/sh --gpu sm_90", "--gpu"),
        ("plan cuda --system --env x", "--env"),
        ("plan cuda --system --source pypi", "--source"),
        ("install cuda --source pypi --mirror /no", "--mirror"),
        ("install torch --env x --python /no", "--python"),
        ("env --json --shell fish", "--shell"),
        ("install cuda --system --no-verify --dry-run", "--no-verify"),
        ("plan cuda --mirror /no", "--mirror"),
    ],
)
def test_an_option_without_effect_is_refused(user, line, option):
    user.run("snapshot", "-o", "s.json")
    said = user.run(*line.split(), statuses=(2,)).stderr
    assert option in said
    assert "no effect" in said


def test_strict_fails_on_errors_that_were_not_recognised(user):
    command = ("explain", "--no-host")
    user.run(*command, stdin=b"error: the flux capacitor is flat\n")
    user.run(*command, "--strict", stdin=b"error: the flux capacitor is flat\n", statuses=(1,))
    user.run(*command, "--strict", stdin=b"all went well\n")


def test_a_cut_gzip_log_is_not_taken_for_whole(user):
    cut = gzip.compress(FILLER + KNOWN_ERROR)[:20_000]
    assert "truncated" in user.run("explain", "--no-host", stdin=cut, statuses=(2,)).stderr
    for form in ([], ["--html"]):
        report = user.run("report", "--log", "-", *form, stdin=cut, statuses=(0, 1))
        assert "is truncated" in report.stdout


def test_the_errors_before_the_cut_are_still_explained(user):
    cut = gzip.compress(KNOWN_ERROR + FILLER)[:20_000]
    assert "truncated" in user.run("explain", "--no-host", stdin=cut, statuses=(1,)).stdout
    done = user.run("explain", "--no-host", "--json", stdin=cut, statuses=(1,))
    document = json.loads(done.stdout)
    assert (document["truncated"], document["findings"][0]["id"]) == (True, "library-not-found")


def test_a_cut_gzip_snapshot_is_refused(user):
    cut = gzip.compress(user.run("snapshot").stdout.encode())[:-20]
    assert "truncated" in user.run("doctor", "--from", "-", stdin=cut, statuses=(2,)).stderr


def test_a_fleet_has_a_limit(user):
    clush = user.home / "bin/clush"
    clush.parent.mkdir()
    clush.write_text("#!/bin/sh\n")
    clush.chmod(0o755)
    nodeset = clush.with_name("nodeset")
    nodeset.write_text("#!/bin/sh\nseq -f gpu%g 60000\n")
    nodeset.chmod(0o755)
    user.env["PATH"] += f":{clush.parent}"
    assert "50000 hosts" in user.run("fleet", "--hosts", "gpu[1-60000]", statuses=(2,)).stderr
