"""Real Jupyter kernels."""

import json
import os
import shutil
import sys

from support.command import BINARY, PROJECT, answer, ids
from support.real import shell, site_of

CLIENT = """
import os
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="lab")
reply = client.execute("import torch", reply=True, timeout=120)["content"]
print("KERNEL", reply["status"], reply.get("evalue"), flush=True)
os.system(f"{os.environ['BINARY']} list --verbose --pid {manager.provisioner.pid}")
manager.shutdown_kernel(now=True)
"""
NOTEBOOK = """
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="lab")
show = lambda message: print(message["content"].get("data", {}).get("text/html", ""))
cell = "import cudamedic; cudamedic.doctor(gpu='sm_86', driver='470.256.02')"
client.execute_interactive(cell, output_hook=show, timeout=120)
manager.shutdown_kernel(now=True)
"""


def test_a_notebook_shows_the_report_of_its_own_kernel(tmp_path):
    shell(f"{sys.executable} -m venv --system-site-packages --without-pip venv", tmp_path)
    site = next(tmp_path.glob("venv/lib/*/site-packages"))
    shutil.copytree(PROJECT / "python/cudamedic", site / "cudamedic")
    (tmp_path / "venv/bin/cudamedic").symlink_to(BINARY)
    (site / "torch").mkdir()
    (site / "torch/__init__.py").touch()
    (site / "torch/version.py").write_text("__version__ = '2.4.0+cpu'\ncuda = None\n")
    argv = [f"{tmp_path}/venv/bin/python", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    file = tmp_path / ".local/share/jupyter/kernels/lab/kernel.json"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps({"argv": argv, "display_name": "Lab"}))
    (tmp_path / "client.py").write_text(NOTEBOOK)
    command = f"unshare --net sh -c 'ip link set lo up; {sys.executable} client.py'"
    page = shell(command, tmp_path).stdout.decode()
    assert f"{tmp_path}/venv/bin/python</td>" in page
    assert "<b>warning[framework-cpu-only]" in page


def test_a_kernel_is_diagnosed_and_cured(tmp_path, near_cache):
    # One of torch's libraries is only where the shell's LD_LIBRARY_PATH leads.
    site = near_cache / "site"
    shutil.copytree(site_of("pypi-torch"), site, copy_function=os.link)
    libraries = next(site.rglob("libcusparseLt.so.0")).parent.rename(near_cache / "lib")
    shell(f"{sys.executable} -m venv --system-site-packages --without-pip venv", tmp_path)
    (next(tmp_path.glob("venv/lib/*/site-packages")) / "torch.pth").write_text(str(site))
    argv = [f"{tmp_path}/venv/bin/python", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {"argv": argv, "display_name": "Lab", "env": {"LD_LIBRARY_PATH": "/opt/old/lib"}}
    file = tmp_path / ".local/share/jupyter/kernels/lab/kernel.json"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(spec))
    (tmp_path / "client.py").write_text(CLIENT)

    def in_kernel():
        command = f"unshare --net sh -c 'ip link set lo up; {sys.executable} client.py'"
        return shell(command, tmp_path, BINARY=BINARY).stdout.decode()

    here = shell(
        "python -c 'import torch'",
        tmp_path,
        PATH=f"{tmp_path}/venv/bin:/usr/bin",
        LD_LIBRARY_PATH=libraries,
    )
    assert here.returncode == 0
    assert "KERNEL error libcusparseLt.so.0" in in_kernel()
    report = answer("doctor", "--kernel", "lab", env=here.env)
    assert (ids(report), report["differences"][0]["name"]) == (
        ["library-not-found"],
        "LD_LIBRARY_PATH",
    )
    assert answer("fix", "--yes", "--kernel", "lab", env=here.env)["cured"] == ["library-not-found"]
    after = in_kernel()
    assert " ok None" in after
    assert "libtorch_cuda.so" in after.split("Mapped")[1]
