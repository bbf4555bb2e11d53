"""A cloned project, the real uv, and a Python index on loopback."""

import hashlib
import json
import os
import subprocess
import sys

from support.command import BINARY, TEST_TOOLS
from support.mirror import below, tarball
from support.wheels import wheel
from support.workshop import write_files

AMPERE = ("--gpu", "sm_86", "--driver", "570.133.07")
BLACKWELL = ("--gpu", "sm_120", "--driver", "580.65")
PYTHON = f"{sys.version_info[0]}.{sys.version_info[1]}"
COMPILED = (
    f"cp{PYTHON.replace('.', '')}-cp{PYTHON.replace('.', '')}-manylinux2014_{os.uname().machine}"
)
# Releases of torch with their days on PyPI, and the torchvision of each.
TORCHES = {
    "1.13.1": ("2022-12-15", "0.14.1"),
    "2.1.2": ("2023-12-14", "0.16.2"),
    "2.4.1": ("2024-09-04", "0.19.1"),
    "2.8.0": ("2025-08-06", "0.23.0"),
    "2.10.0": ("2026-01-21", "0.25.0"),
    "2.11.0": ("2026-03-23", "0.26.0"),
}


class Clone:
    def __init__(self, user):
        assert (TEST_TOOLS / "bin/uv").exists(), "run scripts/fetch-test-tools.sh"
        self.user, self.mirror, self.env, self.top = user, user.mirror, user.env, user.work
        self.venv = self.top / ".venv"
        self.env["PATH"] = f"{TEST_TOOLS}/bin:{self.env['PATH']}"
        self.env |= {"PIP_INDEX_URL": f"{self.mirror.url}/simple", "PIP_CONFIG_FILE": "/dev/null"}
        # Nothing but loopback can be reached.
        self.env |= {"https_proxy": "http://127.0.0.1:9", "UV_HTTP_RETRIES": "0"}
        self.env["UV_PYTHON_DOWNLOADS"] = "never"
        self.serve_tool("setuptools")

    def serve(self, name, file, content, day="2020-01-01", index="simple"):
        self.mirror.put(f"{index}/{name}/{file}", content)
        page = self.mirror.root / index / name / "index.html"
        date = f' data-upload-time="{day}T12:00:00Z"' if day else ""
        with page.open("a") as links:
            digest = hashlib.sha256(content).hexdigest()
            links.write(f'<a href="{file}#sha256={digest}"{date}>{file}</a>\n')
        return digest

    def serve_tool(self, name):
        file = next((TEST_TOOLS / "wheels").glob(f"{name}-*.whl"))
        self.serve(name, file.name, file.read_bytes())

    def publish(self, name, version="1.0", needs=(), code="", tag="py3-none-any", **options):
        module = options.pop("module", name.replace("-", "_"))
        files = {f"{module}/__init__.py": f"version = '{version}'\n{code}"}
        files |= options.pop("files", {})
        file, content = wheel(name, version, files, [(None, need) for need in needs], tag)
        return self.serve(name, file, content, **options)

    def publish_source(self, name, version, files, **options):
        content = tarball(below(f"{name}-{version}", files), "gz")
        return self.serve(name, f"{name}-{version}.tar.gz", content, **options)

    def publish_torches(self):
        for version, (day, vision) in TORCHES.items():
            self.publish("torch", version, tag=COMPILED, day=day)
            self.publish("torchvision", vision, [f"torch=={version}"], tag=COMPILED, day=day)

    def write(self, files):
        write_files(self.top, files)

    def git(self, *arguments, folder=None, day="2024-01-01"):
        env = {**self.env, "GIT_COMMITTER_DATE": f"{day}T12:00:00Z"}
        who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        command = ["git", "-C", folder or self.top, *who, *arguments]
        return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout

    def commit(self, day="2024-01-01", folder=None):
        self.git("init", "-q", folder=folder)
        self.git("add", "-A", folder=folder)
        self.git("commit", "-qm", "all", folder=folder, day=day)

    def arguments(self, arguments):
        gpu = () if "--gpu" in arguments else AMPERE
        source = () if {"--source", "ANY"} & set(arguments) else ("--source", "pypi")
        return ["setup", *gpu, *source, *(word for word in arguments if word != "ANY")]

    def run(self, *arguments, status=0):
        return self.user.run(*self.arguments(arguments), statuses=(status,))

    def setup(self, *arguments, status=0):
        return json.loads(self.run("--yes", "--json", *arguments, status=status).stdout)

    def plan(self, *arguments, status=0):
        return json.loads(self.run("--dry-run", "--json", *arguments, status=status).stdout)

    def start(self, *arguments):
        command = [BINARY, *self.arguments(("--yes", *arguments))]
        return subprocess.Popen(
            command,
            env=self.env,
            cwd=self.top,
            stderr=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )

    def shell(self, line, venv=None):
        """What the line prints in the activated environment; None when it fails."""
        script = f'. "$0/bin/activate" && {line}'
        command = ["bash", "-c", script, venv or self.venv]
        done = subprocess.run(command, env=self.env, cwd="/", capture_output=True, text=True)
        return done.stdout.strip() if done.returncode == 0 else None

    def version(self, module, venv=None):
        return self.shell(f"python -B -c 'import {module}; print({module}.version)'", venv)


def changed(answer):
    return {pin["name"]: (pin["wanted"], pin["chosen"]) for pin in answer["changed_pins"]}


def failed(answer):
    return {
        check["id"]: check["detail"] for check in answer["checks"] if check["status"] == "failed"
    }


def names(items):
    return [item["name"] for item in items]
