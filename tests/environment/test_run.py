"""`run` is as good as running the command itself. The goal `run` needs no toolkit."""

import os
import pty
import select
import signal
import subprocess

import pytest

from support.command import BINARY, cudamedic

RUN = ["run", "--for", "run", "--"]
ENV = {"PATH": "/usr/bin:/bin"}


def run(*command, **options):
    return cudamedic(*RUN, *command, env=ENV, statuses=range(-64, 256), **options)


def start_at_a_terminal(*command):
    child, leader = pty.fork()
    if child == 0:
        # A test run that was started in the background hands these down as ignored.
        for number in (signal.SIGINT, signal.SIGTSTP):
            signal.signal(number, signal.SIG_DFL)
        signal.alarm(120)
        os.execve(command[0], command, {**ENV, "TERM": "dumb"})
    return child, leader


def test_input_output_and_status():
    done = run("sh", "-c", "cat; echo e >&2; exit 42", stdin=b"in\r\n" * 300_000)
    assert (done.stdout, done.stderr, done.returncode) == ("in\r\n" * 300_000, "e\n", 42)


def test_arguments_stay_as_they_are():
    arguments = ["--json", "[a,b]", "", "--", "a b", "run"]
    assert run("printf", "%s\n", *arguments).stdout.splitlines() == arguments


def test_binary_output_passes():
    done = subprocess.run([BINARY, *RUN, "cat", BINARY], capture_output=True, env=ENV, check=True)
    assert done.stdout == BINARY.read_bytes()


@pytest.mark.parametrize(("command", "status"), [("no-such-command", 127), ("/etc/passwd", 126)])
def test_command_that_cannot_start(command, status):
    done = run(command)
    assert done.returncode == status
    assert command in done.stderr


def test_failure_is_explained_and_success_is_not():
    script = "echo \"nvcc fatal : Unsupported gpu architecture 'compute_30'\"; exit $0"
    assert "arch-unsupported-by-toolkit" in run("sh", "-c", script, "2").stderr
    assert run("sh", "-c", script, "0").stderr == ""


@pytest.mark.parametrize("target", ["| cat >", ">"])
def test_a_flood_arrives_whole_and_its_last_error_is_explained(tmp_path, target):
    flood = b"a line that nobody needs\n" * 1_600_000
    text = flood + b"nvcc fatal : Unsupported gpu architecture 'compute_30'\n"
    (tmp_path / "log").write_bytes(text)
    line = f'"$0" "$@" sh -c "cat log; exit 1" {target} copy'
    command = ["sh", "-c", line, BINARY, *RUN]
    done = subprocess.run(command, cwd=tmp_path, env=ENV, capture_output=True, text=True)
    assert (tmp_path / "copy").read_bytes() == text
    assert "arch-unsupported-by-toolkit" in done.stderr
    assert "line 1600001" in done.stderr


def test_an_early_error_is_not_lost_in_a_flood(tmp_path):
    error = b"nvcc fatal : Unsupported gpu architecture 'compute_30'\n"
    (tmp_path / "log").write_bytes(error + b"a line that nobody needs\n" * 1_600_000)
    script = "head -c 1M log; sleep 1; tail -n +2 log; exit 1"
    line = f'ulimit -v 8000000; "$0" "$@" sh -c "{script}" > copy'
    command = ["sh", "-c", line, BINARY, *RUN]
    done = subprocess.run(command, cwd=tmp_path, env=ENV, capture_output=True, text=True)
    assert "arch-unsupported-by-toolkit" in done.stderr


@pytest.mark.parametrize(("script", "status"), [("trap 'exit 7' TERM", 7), (":", -signal.SIGTERM)])
def test_signals_reach_the_command(script, status):
    command = [BINARY, *RUN, "sh", "-c", f"{script}; echo ready; while :; do sleep 0.05; done"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=ENV) as process:
        assert process.stdout.readline() == b"ready\n"
        process.terminate()
        assert process.wait() == status


def test_reader_that_leaves_ends_the_command():
    shown = subprocess.check_output(
        ["sh", "-c", f"{BINARY} {' '.join(RUN)} yes | head -1"], env=ENV
    )
    assert shown == b"y\n"


def test_late_output_arrives():
    assert run("sh", "-c", "(sleep 0.2; echo late) &").stdout == "late\n"


def test_daemon_does_not_hold_it_up():
    command = [BINARY, *RUN, "sh", "-c", "sleep 1000 & echo $!"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=ENV) as process:
        assert process.wait() == 0
        os.kill(int(process.stdout.readline()), signal.SIGTERM)


def test_lost_output_is_a_failure():
    with open("/dev/full", "wb") as full:
        assert subprocess.run([BINARY, *RUN, "echo", "x"], stdout=full, env=ENV).returncode == 3


def test_signal_gets_through_while_the_reader_stalls():
    with subprocess.Popen([BINARY, *RUN, "yes"], stdout=subprocess.PIPE, env=ENV) as process:
        process.stdout.read(1)
        process.terminate()
        assert process.wait() == -signal.SIGTERM


def test_keys_reach_a_pager_and_job_control_works():
    child, leader = start_at_a_terminal("/bin/bash", "--norc", "-i")
    with os.fdopen(leader, "r+b", buffering=0) as terminal:

        def answer(typed, awaited):
            terminal.write(typed)
            shown = b""
            while awaited not in shown:
                assert select.select([terminal], [], [], 60)[0], shown
                shown += terminal.read(1000)

        script = "echo re\\\\ady; read -n1 key <&2; echo got-\\$key"
        answer(f'{BINARY} {" ".join(RUN)} bash -c "{script}"\n'.encode(), b"ready")
        answer(b"\x1a", b"Stopped")
        answer(b"fg\n", b"got-\\$key")
        answer(b"q\n", b"got-q")
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def test_terminal_and_its_interrupt():
    script = "trap 'echo caught; exit 5' INT; test -t 0 -a -t 1 -a -t 2 && echo ready; read x"
    child, leader = start_at_a_terminal(BINARY, *RUN, "sh", "-c", script)
    with os.fdopen(leader, "r+b", buffering=0) as terminal:
        assert terminal.readline() == b"ready\r\n"
        terminal.write(b"\x03")
        assert terminal.readline().endswith(b"caught\r\n")
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 5


def test_nothing_is_run_under_a_root(m):
    assert cudamedic("run", "--root", m.root, "--", "true").returncode == 2
