"""The help, the man page and the completions, in the real shells."""

import os
import pty
import re
import select
import subprocess

import pytest

from support.command import cudamedic

COMMANDS = re.findall(r"^  (\w+)  ", cudamedic("--help").stdout.split("Main commands:")[1], re.M)


def test_help_leads_with_examples():
    for command in [[], *([name] for name in COMMANDS if name != "apply")]:
        text = cudamedic(*command, "--help", statuses=(0,)).stdout
        assert text.splitlines()[2] == "Examples:"
        assert cudamedic("help", *command).stdout == text
        assert max(len(line) for line in text.splitlines()) <= 80


def test_help_lists_each_command_once_and_the_main_five_first():
    in_man_page = re.findall(r"^\.SS (\w+)", cudamedic("man").stdout, re.M)
    assert sorted(COMMANDS) == sorted(in_man_page)
    assert COMMANDS[:5] == ["setup", "doctor", "explain", "fix", "verify"]


def test_the_version_gives_the_date_of_the_tables():
    form = r"cudamedic \d+\.\d+\.\d+ \(tables of \d{4}-\d\d-\d\d\)\n"
    assert re.fullmatch(form, cudamedic("--version").stdout)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("doctor --pyton=x", "doctor has no option --pyton; did you mean --python?"),
        ("--jsn", "did you mean --json?"),
        ("install cuda --dryrun", "did you mean --dry-run?"),
        ("plan --source condaforge", "did you mean conda-forge?"),
        ("help instal", "did you mean install?"),
        ("instal --help", "did you mean install?"),
        ("list --frobnicate", "see `cudamedic list --help`"),
        ("--dry-run fix", "write --dry-run after `fix`"),
        ("--cuda 12.4 env", "write --cuda after `env`"),
        ("uninstall cuda", "did you mean remove?"),
        ("-V", "did you mean --version?"),
        ("doctor -v", "doctor has no option -v; did you mean --verbose?"),
        ("doctor build", "a goal goes after --for"),
        ("completion tcsh", "bash, zsh and fish"),
    ],
)
def test_typos(line, words):
    assert words in cudamedic(*line.split(), statuses=(2,)).stderr


def test_the_man_page_holds_every_command_and_option():
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou"]
    done = subprocess.run(command, input=cudamedic("man").stdout, capture_output=True, text=True)
    assert done.stderr == ""
    for name in COMMANDS:
        assert f"\n   {name}" in done.stdout
        for flag in re.findall(r"^  (?:-\w,)?(--[\w-]+)", cudamedic(name, "--help").stdout, re.M):
            assert flag in done.stdout


SHELLS = {
    "bash": ("bash --norc", "PS1=; source ./_cudamedic"),
    "zsh": ("zsh -f", "PS1=; fpath=($PWD $fpath); autoload compinit; compinit -u -D"),
    "zsh-sourced": ("zsh -f", "PS1=; autoload compinit; compinit -u -D; source ./_cudamedic"),
}
COMPLETIONS = [
    ("inst", "install"),
    ("doctor --pyt", "doctor --python"),
    ("doctor --for mink", "doctor --for minkowskiengine"),
    ("doctor --for=isa", "doctor --for=isaac-2020.2"),
    ("explain --id driver-too", "explain --id driver-too-old"),
    ("explain --for build fai", "explain --for build failure.log"),
    ("plan cuda tensorr", "plan cuda tensorrt"),
    ("build flash", "build flash-attn"),
    ("verify --only cudn", "verify --only cudnn"),
    ("--for build doc", "--for build doctor"),
    ("doctor --root=su", "doctor --root=sub/"),
    ("run --cuda 12 -- sha256su", "run --cuda 12 -- sha256sum"),
    ("run -- cat fai", "run -- cat failure.log"),
]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "failure.log").touch()
    (tmp_path / "sub").mkdir()
    return tmp_path


def typed(shell, folder, lines):
    """The arguments that each line has become, after a tab and a return."""
    command, setup = SHELLS[shell]
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env = {"PATH": "/usr/bin:/bin", "HOME": folder, "TERM": "xterm"}
    with subprocess.Popen(
        ["setsid", "-c", *command.split()], cwd=folder, env=env, **streams
    ) as child:

        def enter(keys):
            os.write(ours, keys.encode())
            seen = b""
            while not (found := re.search(rb"<<(.*)>>", seen)):
                assert select.select([ours], [], [], 60)[0], seen
                seen += os.read(ours, 4096)
            return found[1].decode()

        try:
            enter(setup + """; cudamedic() { echo "<""<$*>"">"; }; cudamedic\n""")
            return [enter(f"cudamedic {line}\t\n") for line in lines]
        finally:
            child.kill()


@pytest.mark.parametrize("shell", SHELLS)
def test_completions(shell, folder):
    (folder / "_cudamedic").write_text(cudamedic("completion", shell.split("-")[0]).stdout)
    lines, expected = zip(*COMPLETIONS, strict=True)
    assert [line.rstrip("=/") for line in typed(shell, folder, lines)] == [
        line.rstrip("/") for line in expected
    ]


def test_completions_in_fish(folder):
    (folder / "c.fish").write_text(cudamedic("completion", "fish").stdout)
    asks = "".join(f"complete -C 'cudamedic {line}' | cut -f1 | xargs\n" for line, _ in COMPLETIONS)
    script = "function cudamedic; end; source c.fish\n" + asks
    env = {"PATH": "/usr/bin:/bin", "HOME": folder}
    shown = subprocess.check_output(["fish", "-Nc", script], cwd=folder, env=env, text=True)
    assert [line.split()[0] for line in shown.splitlines()] == [
        whole.split()[-1] for _, whole in COMPLETIONS
    ]
