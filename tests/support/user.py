"""A user of this machine with a home of their own, who installs from a loopback mirror."""

import os
import re
import subprocess
from pathlib import Path

from support.command import BINARY, PROJECT, answer, cudamedic

GPU = ("--gpu", "sm_75", "--driver", "580.95.05")


class User:
    binary = BINARY

    def __init__(self, folder, mirror):
        self.home, self.mirror = folder / "home", mirror
        self.work = folder / "work"
        self.store, self.cache = self.home / "medic/store", self.home / "medic/downloads"
        self.work.mkdir(parents=True)
        self.home.mkdir()
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(self.home), "CUDAMEDIC_MIRROR": mirror.url}
        self.env["CUDAMEDIC_HOME"] = str(self.home / "medic")

    def replace_data(self, name, edit):
        folder = self.home / ".config/cudamedic/data"
        folder.mkdir(parents=True, exist_ok=True)
        self.env["CUDAMEDIC_DATA"] = str(folder)
        file = folder / f"{name}.toml"
        file.write_text(
            edit((file if file.exists() else PROJECT / f"data/{name}.toml").read_text())
        )

    def trust(self, signer):
        self.replace_data("sources", lambda text: re.sub("[0-9A-F]{40}", signer.fingerprint, text))

    def run(self, *arguments, statuses=(0,), **options):
        return cudamedic(*arguments, env=self.env, cwd=self.work, statuses=statuses, **options)

    def ask(self, *arguments):
        return answer(*arguments, env=self.env, cwd=self.work)

    def install(self, *arguments, statuses=(0,)):
        gpu = () if "--gpu" in arguments else GPU
        return self.run("install", "--yes", "--no-verify", *gpu, *arguments, statuses=statuses)

    def start_install(self, *arguments):
        command = [BINARY, "install", "--yes", "--no-verify", *GPU, *arguments]
        return subprocess.Popen(
            command, env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )

    def shell(self, line, *options):
        return self.run("run", *options, "--", "sh", "-c", line).stdout

    def stacks(self, *options):
        return self.ask("use", *options)["store"]["stacks"]

    def default(self, *options):
        """The default stack's versions."""
        stack = next((stack for stack in self.stacks(*options) if stack["default"]), {"parts": []})
        return {part["name"]: part["version"] for part in stack["parts"]}

    def contents(self, folder=None):
        """Every file and link of the store, as one could use them."""
        found = {}
        for parent, folders, files in os.walk(folder or self.store):
            for path in (Path(parent, name) for name in folders + files):
                if path.is_symlink() or path.is_file():
                    found[path] = os.readlink(path) if path.is_symlink() else path.read_bytes()
        return {path: content for path, content in found.items() if path.name != ".cudamedic-store"}
