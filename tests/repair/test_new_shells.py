"""What `fix` calls cured, real bash, zsh, fish and tcsh confirm."""

import os
import shutil
import subprocess
import sys

import pytest

from support.command import ids

OLD, NEW = "/usr/local/cuda-11.8", "/usr/local/cuda-12.1"
WRONG = f"export CUDA_HOME={OLD}\nexport PATH={OLD}/bin:$PATH\n"
FISH = ".config/fish/config.fish"
WRONG_FISH = f"set -gx CUDA_HOME {OLD}\nfish_add_path -g {OLD}/bin; set -gx PATH {OLD}/bin $PATH\n"
GUARD = "case $- in\n  *i*) ;;\n  *) return;;\nesac\n"
PROFILE = """if [ -n "$BASH_VERSION" ]; then
  if [ -f "$HOME/.bashrc" ]; then . "$HOME/.bashrc"; fi
fi
if [ -d "$HOME/bin" ]; then PATH="$HOME/bin:$PATH"; fi
"""


def break_shell(m, shell, files):
    m.builder("12.1", toolkit="11.8")
    m.toolkit("12.1", active=False)
    m.env.update(SHELL=f"/bin/{shell}", CUDA_HOME=OLD)
    # As Debian's does.
    m.write("/etc/profile", 'PATH="/usr/local/bin:/usr/bin:/bin"\nexport PATH\n')
    for name, text in files.items():
        m.write(f"/home/ada/{name}", text)
    return m.ask("fix", "--yes", "--for", "build")


def real_shell(m, shell, *options, **variables):
    """CUDA_HOME and the first toolkit on PATH, at the prompt of whichever shell is left."""
    env = {"HOME": str(m.path("/home/ada")), "PATH": "/usr/bin:/bin", "TERM": "dumb", **variables}
    asked = '/usr/bin/env | /usr/bin/tee "$HOME/seen" > /dev/null\n'
    seen = m.path("/home/ada/seen")
    seen.unlink(missing_ok=True)
    command = [shutil.which(shell), *options]
    subprocess.run(
        command, input=asked, env=env, text=True, capture_output=True, start_new_session=True
    )
    found = dict(line.partition("=")[::2] for line in seen.read_text().splitlines())
    folders = [entry for entry in found["PATH"].split(":") if entry.startswith((OLD, NEW))]
    return found.get("CUDA_HOME"), next(iter(folders), None)


def every_new_shell(m, shell):
    starts = [["-i"], ["-l"] if shell == "tcsh" else ["-i", "-l"]]
    inherited = [{}, {"CUDA_HOME": OLD, "PATH": f"{OLD}/bin:/usr/bin:/bin", "TMUX": "1"}]
    return {
        real_shell(m, shell, *start, **variables) for start in starts for variables in inherited
    }


CURABLE = {
    "return": ("bash", {".bashrc": WRONG + '[ -n "$TMUX" ] || return\nalias l=ls\n'}),
    "both-sides": ("bash", {".bashrc": WRONG + '[ -n "$TMUX" ] || return\n' + WRONG}),
    "exec": ("bash", {".bashrc": WRONG + "exec zsh -i\n", ".zshrc": WRONG}),
    "no-exec": ("bash", {".bashrc": WRONG + "zsh -i\n", ".zshrc": WRONG}),
    "nested-exec": ("bash", {".bashrc": f'if [ -z "$TMUX" ]; then\n{WRONG}exec sh -i\nfi\n'}),
    "sourced-exec": ("bash", {".bashrc": ". ~/.own\n", ".own": WRONG + "exec sh -i\n"}),
    "eval": ("bash", {".bashrc": WRONG + GUARD + 'eval "$(cat ~/.own)"\n', ".own": WRONG}),
    "after-bashrc": ("bash", {".bashrc": GUARD, ".bash_profile": ". ~/.bashrc\n" + WRONG}),
    "login-only": ("bash", {".bash_login": WRONG, ".profile": PROFILE}),
    "loop": ("bash", {".profile": PROFILE + "for f in ~/d/*.sh; do . $f; done", "d/a.sh": WRONG}),
    "function": ("bash", {".bashrc": f"cuda() {{\n{WRONG}return\n}}\ncuda\n"}),
    "text": ("bash", {".bashrc": WRONG + "cat >/dev/null <<E\nreturn it's\nE\nx='\nexec a\n'\n"}),
    "conda-init": ("bash", {".bashrc": WRONG + 'a="$("$HOME/c" hook 2>/dev/null)"\neval "$a"\n'}),
    "program-and-exit": ("bash", {".bashrc": WRONG + "env sh -i\nexit\n", ".profile": PROFILE}),
    "shell-and-exit": ("bash", {".bashrc": WRONG + "env zsh -i\nexit\n", ".zshrc": WRONG}),
    "eval-exec": ("bash", {".bashrc": WRONG + "eval exec sh -i\n", ".profile": PROFILE}),
    "dirname": (
        "bash",
        {".bashrc": WRONG + '. "$(dirname "$BASH_SOURCE")/.a"\n', ".a": "exec sh -i"},
    ),
    "braces": (
        "bash",
        {".bashrc": "for f in ~/.{a,b}; do . $f; done", ".a": WRONG, ".b": "exec sh -i"},
    ),
    "completion": (
        "bash",
        {".bash_profile": ". ~/.bashrc\n. ~/.completions\n", ".completions": WRONG},
    ),
    "alias": (
        "bash",
        {".bashrc": f"alias c='export CUDA_HOME={OLD}'\n", ".profile": PROFILE + "c"},
    ),
    "harmless-hook": (
        "bash",
        {".bashrc": WRONG + 'PROMPT_COMMAND="history -a; $PROMPT_COMMAND"\n'},
    ),
    "zsh-short-if": ("zsh", {".zshrc": WRONG + "if [[ -z $TMUX ]] { return } else { a=1 }\n"}),
    "zsh-default": ("zsh", {".zshenv": ": ${D:=$HOME/z}\nZDOTDIR=$D\n", "z/.zshrc": WRONG}),
    "zshrc-undoes": ("zsh", {".zshenv": WRONG, ".zshrc": f"path=({OLD}/bin $path)\n"}),
    "zlogin": ("zsh", {".zshrc": "", ".zlogin": WRONG}),
    "zdotdir": (
        "zsh",
        {".zshenv": "ZDOTDIR=$HOME/z\n", "z/.zshrc": WRONG + "[[ $TMUX ]] && return"},
    ),
    "fish-exit": ("fish", {FISH: WRONG_FISH + "set -q TMUX\nor exit\n"}),
    "fish-folder": ("fish", {".config/fish/conf.d/cuda.fish": WRONG_FISH}),
    "fish-nested": ("fish", {FISH: f"if status is-interactive\n{WRONG_FISH}exec sh -i\nend\n"}),
    "tcsh-login": ("tcsh", {".cshrc": "", ".login": f"setenv CUDA_HOME {OLD}\n"}),
}


@pytest.mark.parametrize("name", CURABLE)
def test_cured_in_every_new_shell(m, name):
    shell, files = CURABLE[name]
    report = break_shell(m, shell, files)
    assert (report["cured"], report["findings"]) == (["toolkit-framework-mismatch"], [])
    assert every_new_shell(m, shell) == {(NEW, NEW + "/bin")}
    assert not m.ask("fix", "--yes", "--for", "build")["applied"]
    m.ask("undo", "--yes")
    assert {name: m.path(f"/home/ada/{name}").read_text() for name in files} == files


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (f"# A line.\nexport CUDA_HOME={OLD}; exec zsh\n", ".bashrc:2"),
        (f"declare -rx CUDA_HOME={OLD}\n", ".bashrc:1"),
        (WRONG + "echo 'never closed\n", ".bashrc:3"),
        (WRONG + "if true; then\n", ".bashrc:3"),
        (f"cuda() {{\n{WRONG}}}\nPROMPT_COMMAND=cuda\n", ".bashrc:2"),
        (f"# A line.\nPROMPT_COMMAND='history -a; export CUDA_HOME={OLD}'\n", ".bashrc:2"),
        (WRONG + "exec bash --rcfile ~/.own -i\n", ".bashrc:3"),
        (WRONG + "export ZDOTDIR=~/z\nexec zsh\n", ".bashrc:4"),
    ],
)
def test_what_no_block_can_cure_is_left_with_its_line(m, text, place):
    report = break_shell(m, "bash", {".bashrc": text})
    assert (report["applied"], report["cured"], report["exit"]) == (False, [], 1)
    assert f"/home/ada/{place}: " in report["notes"][0]


@pytest.mark.parametrize(
    ("shell", "files"),
    [
        ("zsh", {".zshrc": f"preexec() {{\n{WRONG}}}\n"}),
        ("tcsh", {".cshrc": f"alias precmd 'setenv CUDA_HOME {OLD}'\n"}),
        ("bash", {".bashrc": "PROMPT_COMMAND='. ~/.own'\n", ".own": WRONG}),
        ("bash", {".bashrc": "exit\n", ".profile": "exit\n"}),
    ],
)
def test_nothing_is_cured_where_no_block_has_the_last_word(m, shell, files):
    report = break_shell(m, shell, files)
    assert (report["applied"], report["cured"], report["exit"]) == (False, [], 1)


def test_debians_own_files_get_one_block(m):
    report = break_shell(m, "bash", {".bashrc": GUARD + WRONG, ".profile": PROFILE})
    assert [change["path"] for change in report["changes"]] == ["/home/ada/.bashrc"]
    assert m.path("/home/ada/.bashrc").read_text().count(">>> cudamedic") == 1


def test_scripts_get_it_where_they_read_the_wrong_line(m):
    break_shell(m, "zsh", {".zshenv": WRONG, ".zshrc": WRONG})
    assert real_shell(m, "zsh") == (NEW, NEW + "/bin")


def test_a_block_that_never_ran_is_moved(m):
    stranded = f"# >>> cudamedic >>>\nexport CUDA_HOME='{NEW}'\n# <<< cudamedic <<<\n"
    break_shell(m, "bash", {".bashrc": WRONG + "exec sh -i\n" + stranded, ".profile": PROFILE})
    assert m.path("/home/ada/.bashrc").read_text().endswith("<<<\nexec sh -i\n")
    assert every_new_shell(m, "bash") == {(NEW, NEW + "/bin")}


def test_the_cure_is_judged_by_the_new_shells_other_variables(m):
    m.builder("12.1")
    m.env["CUDA_HOME"] = "/gone"
    m.write("/home/ada/.bashrc", "export CUDA_HOME=/gone\nexport CUDA_VISIBLE_DEVICES=7\n")
    assert ids(m.ask("fix", "--yes", "--for", "build")) == ["gpu-not-visible"]


def test_a_zdotdir_that_only_zsh_can_work_out_is_not_guessed_at(m):
    report = break_shell(m, "zsh", {".zshenv": "ZDOTDIR=$(echo ~/z)\n", "z/.zshrc": WRONG})
    assert (report["applied"], "ZDOTDIR" in report["notes"][0]) == (False, True)


def test_an_unknown_shell_is_not_guessed_at(m):
    assert not break_shell(m, "nu", {})["applied"]


def needs_its_wheels_on_the_path(m, tmp_path, **options):
    """Returns the folder that the loader has to be told of."""
    m.workstation()
    python = m.python(**options)
    python.torch()
    python.extension(needs=["libcublas.so.12"])
    if python.installer == "pip":
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "v"], check=True)
        for script in (tmp_path / "v/bin").glob("activate*"):
            m.write(f"{python.prefix}/bin/{script.name}", script.read_text())
    m.write("/home/ada/.bashrc", "# Mine.\n")
    return python.wheel_library("cublas", "libcublas.so.12", "12.1.3")


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_an_environments_folder_lasts_as_long_as_its_activation(m, tmp_path, shell):
    folder = needs_its_wheels_on_the_path(m, tmp_path)
    m.env.update(SHELL=f"/bin/{shell}", VIRTUAL_ENV="/home/ada/venv")
    report = m.ask("fix", "--yes")
    script = "/home/ada/venv/bin/activate" + ".fish" * (shell == "fish")
    assert [change["path"] for change in report["changes"]] == [script]
    assert report["cured"] == ["library-not-found"]
    show = "printenv LD_LIBRARY_PATH"
    line = f"source {m.path(script)}; source {m.path(script)}; {show}; deactivate; {show}"
    env = {"PATH": os.defpath, "LD_LIBRARY_PATH": "/own", "HOME": str(tmp_path)}
    shown = subprocess.check_output([shell, "-c", line], env=env, text=True)
    assert shown.split() == [f"{folder}:/own", "/own"]


def test_an_environment_that_is_not_activated_is_not_called_cured(m, tmp_path):
    needs_its_wheels_on_the_path(m, tmp_path)
    report = m.ask("fix", "--yes")
    assert (report["applied"], report["cured"]) == (True, [])


def test_a_start_up_file_that_undoes_the_activation_is_named(m, tmp_path):
    needs_its_wheels_on_the_path(m, tmp_path)
    m.env["VIRTUAL_ENV"] = "/home/ada/venv"
    m.write("/home/ada/.bashrc", ". ~/venv/bin/activate\nexport LD_LIBRARY_PATH=/own\n")
    report = m.ask("fix", "--yes")
    assert not report["applied"]
    assert ".bashrc:2" in report["notes"][0]


@pytest.mark.parametrize("kind", ["conda", "system"])
def test_no_environments_folder_goes_into_a_start_up_file(m, tmp_path, kind):
    needs_its_wheels_on_the_path(m, tmp_path, kind=kind)
    report = m.ask("fix", "--yes")
    assert all(change["path"].startswith("/home/ada/venv/etc") for change in report["changes"])
    assert report["applied"] == (kind == "conda")
    assert m.path("/home/ada/.bashrc").read_text() == "# Mine.\n"
