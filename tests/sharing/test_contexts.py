"""--pid, --kernel and --unit. tests/real starts a real kernel."""

import json
import os
import subprocess
import sys

import pytest

from support.command import BINARY, answer, ids, ordinary_user, private_mounts, told

KERNEL = "/home/ada/.local/share/jupyter/kernels/lab/kernel.json"
UNIT = "/etc/systemd/system/serve@.service"


@pytest.fixture
def m(m):
    """An extension loads only with this shell's LD_LIBRARY_PATH."""
    m.builder().extension(needs=["libnppc.so.12"])
    m.library("/opt/odd $place%/libnppc.so.12")
    m.env["LD_LIBRARY_PATH"] = "/opt/odd $place%"
    assert ids(m.ask("doctor")) == []
    return m


def kernel(m, argv="/home/ada/venv/bin/python3", **env):
    spec = {"argv": [argv, "-m", "ipykernel_launcher"], "env": env, "display_name": "Läb"}
    m.write(KERNEL, json.dumps(spec, indent=1))


def server(m, **variables):
    m.write("/proc/77/cmdline", "/home/ada/venv/bin/python3\0/home/ada/venv/bin/jupyter-lab\0")
    variables |= {"HOME": "/home/ada", "PATH": m.env["PATH"]}
    m.write("/proc/77/environ", "".join(f"{name}={value}\0" for name, value in variables.items()))


def cure(m, *context):
    before = m.contents()
    assert m.ask("fix", "--yes", *context)["findings"] == []
    assert ids(m.ask("doctor", *context)) == []
    after = m.contents()
    m.run("undo", "--yes", statuses=(0,))
    assert m.contents() == before
    return {
        path.name: node[3] for path, node in after.items() if before.get(path) != node and node[3]
    }


def test_a_kernel_that_sets_its_own_path(m):
    kernel(m, LD_LIBRARY_PATH="/opt/wrong:${HOME}/lib")
    report = m.ask("doctor", "--kernel", "lab")
    assert ids(report) == ["library-not-found"]
    assert report["differences"][0] == {
        "layer": "Environment",
        "name": "LD_LIBRARY_PATH",
        "before": "/opt/odd $place%",
        "after": "/opt/wrong:/home/ada/lib",
        "explains": ["library-not-found"],
    }
    assert report["findings"][0]["shortcut"] == "cudamedic fix library-not-found --kernel lab"
    spec = json.loads(cure(m, "--kernel", "lab")["kernel.json"])
    assert (spec["env"], spec["display_name"]) == (
        {"LD_LIBRARY_PATH": "/opt/odd $$place%:/opt/wrong:${HOME}/lib"},
        "Läb",
    )


def test_a_kernel_of_conda_behind_env(m):
    argv = ["/usr/bin/env", "LD_LIBRARY_PATH=/opt/own", "/home/ada/venv/bin/python3"]
    m.write(KERNEL, json.dumps({"argv": argv}))
    m.path("/cached.json").hardlink_to(m.path(KERNEL))
    written = cure(m, "--kernel", "lab")
    assert list(written) == ["kernel.json"]
    assert json.loads(written["kernel.json"])["argv"][1].endswith("=/opt/odd $place%:/opt/own")


def test_a_kernel_of_another_python(m):
    m.program("/usr/bin/python3.11")
    kernel(m, "/usr/bin/python3.11")
    assert "ipykernel install" in told(m.ask("doctor", "--kernel", "lab")["findings"][0])


def test_a_kernel_inherits_from_its_server(m):
    kernel(m, "python")
    assert ids(m.ask("doctor", "--kernel", "lab")) == []
    server(m, CUDA_VISIBLE_DEVICES="")
    report = m.ask("doctor", "--kernel", "lab")
    assert sorted(ids(report)) == ["gpu-not-visible", "library-not-found"]
    assert "process 77" in report["machine"]["context"]["basis"]
    m.run("fix", "--yes", "--kernel", "lab", *ids(report), statuses=(0,))
    argv = json.loads(m.path(KERNEL).read_text())["argv"]
    assert argv[:4] == ["/usr/bin/env", "-u", "CUDA_VISIBLE_DEVICES", "/home/ada/venv/bin/python3"]


def service(m, *lines):
    m.write("/etc/passwd", "web:x:999:999::/srv:/bin/false\n")
    m.write("/home/ada/venv/bin/serve", "#!/home/ada/venv/bin/python3\n", 0o755)
    m.write(
        UNIT, "\n".join(["[Service]", "ExecStart=-/home/ada/venv/bin/serve \\", "  %i", *lines])
    )


def test_a_unit_gets_a_drop_in(m):
    service(m, 'Environment="CUDA_HOME=/usr/local/cuda-%i" TOKEN=hunter2')
    m.write("/home/ada/.bashrc", "export CUDA_HOME=/usr/local/cuda-12.1\n")
    report = m.ask("doctor", "--unit", "serve@12.1")
    assert ids(report) == ["library-not-found"]
    assert "hunter2" not in json.dumps(report)
    home = next(item for item in report["machine"]["variables"] if item["name"] == "CUDA_HOME")
    assert home["origins"] == [{"value": "/usr/local/cuda-12.1", "file": UNIT, "line": 4}]
    written = cure(m, "--unit", "serve@12.1")["zz-cudamedic.conf"]
    assert written.endswith(b'[Service]\nEnvironment="LD_LIBRARY_PATH=/opt/odd $place%%"\n')


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("/etc/systemd/system.conf", '[Manager]\nDefaultEnvironment="LD_LIBRARY_PATH=/opt/good"'),
        (
            "/etc/systemd/system/ml-.service.d/a.conf",
            "[Service]\nEnvironment=LD_LIBRARY_PATH=/opt/good",
        ),
        ("/etc/default/ml-a", "LD_LIBRARY_PATH=/opt/good"),
    ],
)
def test_where_else_a_units_variables_come_from(m, path, text):
    m.library("/opt/good/libnppc.so.12")
    lines = "Environment=V=/home/ada/venv\nEnvironmentFile=-%E/default/%N\n"
    start = "ExecStart=/usr/bin/env ${V}/bin/python3"
    m.write("/etc/systemd/system/ml-a.service", f"[Service]\n{lines}{start}")
    m.write(path, text)
    report = m.ask("doctor", "--unit", "ml-a")
    assert (ids(report), report["machine"]["python"]["prefix"]) == ([], "/home/ada/venv")


def test_an_environment_file_outranks_a_drop_in(m):
    service(m, "EnvironmentFile=-/etc/default/serve")
    m.write("/etc/default/serve", "LD_LIBRARY_PATH='/opt/wrong'\n")
    assert set(cure(m, "--unit", "serve@a")) == {"zz-cudamedic.conf", "cudamedic.env"}


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["PrivateDevices=yes"], f"PrivateDevices=yes, set at {UNIT}:4"),
        (["DevicePolicy=closed", "DeviceAllow=char-nvidia* rw"], None),
        (["DeviceAllow=/dev/nvidia0 rw"], "DeviceAllow"),
        (["DeviceAllow=/dev/fuse"], "DeviceAllow"),
        (["User=web"], "web may not open"),
        (["User=web", f"SupplementaryGroups={os.getegid()}"], None),
    ],
)
def test_a_units_access_to_the_gpu(m, lines, words):
    service(m, *lines)
    for node in m.path("/dev").glob("nvidia*"):
        node.chmod(0o660)
    found = [
        item for item in m.ask("doctor", "--unit", "serve@a")["findings"] if "gpu" in item["id"]
    ]
    assert [words in told(item) for item in found] == ([True] if words else [])


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["doctor", "--kernel", "lba"], 2, "there are lab"),
        (["doctor", "--kernel", "lab"], 2, "/gone/python, which is not there"),
        (["doctor", "--unit", "nothing"], 2, "nothing"),
        (["doctor", "--pid", "5"], 2, "no such process"),
        (["fix", "--pid", "5"], 2, "does not take --pid"),
    ],
)
def test_what_is_not_there(m, arguments, status, words):
    kernel(m, "/gone/python")
    assert words in m.run(*arguments, statuses=(status,)).stderr


def test_a_running_process(doubles, tmp_path):
    library = tmp_path / "libcudnn.so.9"
    library.write_bytes((doubles / "all.so").read_bytes())
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    code = "import ctypes; ctypes.CDLL('libcudnn.so.9'); print(flush=True); input()"
    env = {"LD_LIBRARY_PATH": str(tmp_path), "PATH": f"{tmp_path}/venv/bin"}
    # It may have no powers that the one who looks at it lacks.
    command = [*ordinary_user(), "python", "-c", code]
    with subprocess.Popen(
        command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        library.unlink()
        report = answer("doctor", "--pid", str(process.pid), env={"PATH": "/usr/bin"})
    assert f"{library} (deleted)" in report["machine"]["context"]["mapped"]
    assert report["machine"]["python"]["prefix"] == f"{tmp_path}/venv"
    assert {"LD_LIBRARY_PATH", "interpreter"} <= {item["name"] for item in report["differences"]}


def test_under_sudo():
    command = [*private_mounts(), BINARY, "doctor"]
    said = subprocess.run(command, env={"SUDO_USER": "ada"}, capture_output=True, text=True).stdout
    assert "which is not ada's" in " ".join(said.split())
