"""Every rule's machines are replayed too, by support/rules.py."""

import gzip
import json
from pathlib import Path

import jsonschema
import pytest

from support import releases
from support.command import PROJECT, answer, cudamedic, ids

SAMPLE = Path(__file__).parent / "samples/snapshot-1.json"
LOGS = [
    "ImportError: libcudnn.so.8: cannot open shared object file: No such file or directory",
    "ImportError: libcudart.so.12: cannot open shared object file: No such file or directory",
    "OSError: libcudart.so.11.0: cannot open shared object file: No such file or directory",
    "a.cu:1:10: fatal error: cublas_v2.h: No such file or directory",
    "RuntimeError: No CUDA GPUs are available",
]


@pytest.fixture
def m(m):
    m.builder().extension(needs=["libcudart.so.11.0"])
    m.toolkit("11.8")
    return m


def test_the_same_answers(m):
    file = m.snapshot()
    goals = ["build", "minkowskiengine", "spconv", "cutorch", "isaac-2020.2"]
    commands = [["doctor", "--for", goal] for goal in goals] + [
        ["list"],
        ["plan", "torch", "cudnn"],
    ]
    for command in [*commands, ["doctor", "--driver", "470.82"]]:
        assert answer(*command, "--from", file) == m.ask(*command)
    for log in map(str.encode, LOGS):
        assert answer("explain", "--from", file, stdin=log) == m.ask("explain", stdin=log)
    assert cudamedic("list", "--from", file, env=m.env).stdout == m.run("list").stdout
    assert cudamedic("snapshot", "--from", file).stdout == file.read_text()


def test_a_project_is_judged_by_its_stack_as_on_the_machine(user, tmp_path):
    user.mirror.manifest("cuda", "12.4.1", releases.toolkit("12.4.1"))
    user.install("cuda@12.4", "--save")
    user.run("snapshot", "-o", tmp_path / "s.json")
    live = user.ask("doctor")
    assert "toolkit-not-on-path" in ids(live, "note")
    assert answer("doctor", "--from", tmp_path / "s.json")["findings"] == live["findings"]


def test_the_first_format_opens_whole():
    report = answer("doctor", "--from", SAMPLE)
    assert (report["machine"]["hostname"], ids(report)) == ("lab-7", ["library-not-found"])
    again = json.loads(cudamedic("snapshot", "--from", SAMPLE).stdout)
    assert again["facts"] == json.loads(SAMPLE.read_text())["facts"]


def test_the_published_schema(m):
    text = cudamedic("snapshot", "--schema").stdout
    assert text == (PROJECT / "docs/snapshot.schema.json").read_text(), "run make docs"
    snapshot = json.loads(m.snapshot().read_text())
    jsonschema.validate(snapshot, json.loads(text))
    snapshot["facts"]["gpus"][0]["sm"] = "8.6"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(snapshot, json.loads(text))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: json.dumps(json.loads(text), indent=2).replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: gzip.compress(text.encode()),
        lambda text: f"Welcome {{to}} the cluster\n{text}logout\n".encode(),
    ],
)
def test_however_it_was_saved(save):
    assert ids(answer("doctor", "--from", "-", stdin=save(SAMPLE.read_text()))) == [
        "library-not-found"
    ]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: "", "empty"),
        (lambda text: text[:3000], "truncated"),
        (lambda text: "hello", "not JSON"),
        (lambda text: '{"schema": 1, "machine": {}}', "not a cudamedic snapshot"),
        (lambda text: "[1]", "not a cudamedic snapshot"),
        (lambda text: text.replace('"schema":1', '"schema":2'), "newer"),
        (lambda text: text.replace('"sm":86', '"sm":"x"'), "facts.gpus.sm should be a number"),
        (lambda text: "[" * 100000, "nests"),
        (lambda text: text + " " * (8 << 20), "8 MiB"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, damage, words):
    file = tmp_path / "bad.json"
    file.write_text(damage(SAMPLE.read_text()))
    for command in (["doctor", "--from"], ["doctor", "--target"], ["diff", SAMPLE]):
        said = cudamedic(*command, file, statuses=(2,)).stderr
        assert "bad.json" in said
        assert words in said


def test_a_library_that_the_tables_lack_is_called_by_its_name():
    snapshot = json.loads(SAMPLE.read_text())
    library = {"name": "cutensor", "soname": "libcutensor.so.2", "via": "ld.so.cache"}
    snapshot["facts"]["libraries"] = [
        {**library, "path": "/opt/a", "library_version": "2.0", "is_active": True},
        {**library, "path": "/opt/b", "library_version": "2.1", "private_files": ["/opt/b"]},
    ]
    report = answer("doctor", "--from", "-", stdin=json.dumps(snapshot).encode())
    messages = {finding["message"] for finding in report["findings"]}
    assert messages >= {"only root can read cutensor", "an old cutensor 2.0 hides the newer 2.1"}


def test_a_stored_part_that_the_tables_lack_is_left_out_of_a_plan():
    snapshot = json.loads(SAMPLE.read_text())
    snapshot["facts"]["store"] = {
        "path": "/store",
        "parts": [{"id": "a", "name": "cutensor", "version": "2.0"}],
        "stacks": [{"name": "s", "cuda": "12.1", "parts": ["a"]}],
        "default_stack": "s",
    }
    plan = answer("plan", "cudnn", "--from", "-", stdin=json.dumps(snapshot).encode())
    assert "cudnn" in plan["stack"]
    assert "cutensor 2.0 does not go" in str(plan["notes"])


def test_no_missing_field_crashes_a_rule(tmp_path):
    snapshot, seen = json.loads(SAMPLE.read_text()), set()

    def leave_out_each(value, place):
        for item in value if isinstance(value, list) else []:
            leave_out_each(item, place)
        for name in list(value) if isinstance(value, dict) else []:
            if (place, name) not in seen and "/" not in name:
                seen.add((place, name))
                kept = value.pop(name)
                (tmp_path / f"{len(seen)}.json").write_text(json.dumps(snapshot))
                value[name] = kept
            leave_out_each(value[name], f"{place}.{name}")

    leave_out_each(snapshot["facts"], "")
    for goal in ("run", "spconv"):
        fleet = answer("fleet", tmp_path, "--for", goal)
        assert sum(len(group["hosts"]) for group in fleet["groups"]) == len(seen) > 100


@pytest.mark.parametrize(
    "command",
    [["fix", "--yes"], ["env"], ["trace", "torch"], ["install", "--yes"], ["verify"], ["undo"],
     ["doctor", "--for", "/tmp"], ["doctor", "--root", "/"], ["run", "touch", "ran"]],
)  # fmt: skip
def test_a_snapshot_makes_nothing_act(tmp_path, command):
    env = {"HOME": str(tmp_path), "PATH": "/usr/bin"}
    cudamedic(command[0], "--from", SAMPLE, *command[1:], env=env, cwd=tmp_path, statuses=(2,))
    assert not list(tmp_path.iterdir())


def outputs_of(m, *options):
    log = b"error: https://bob:hunter2secret@pypi.corp/simple failed in /home/ada/venv on lab-7"
    texts = [m.run("snapshot", *options).stdout, m.run("report", "--log", "-", stdin=log).stdout]
    return [*texts, m.run("report", "--html", "--log", "-", stdin=log).stdout]


def test_no_secret_appears(m):
    url = "https://bob:hunter2secret@pypi.corp/simple?token=hunter2secret"
    m.env |= {"HF_TOKEN": "hunter2secret", "NVIDIA_API_KEY": "hunter2secret", "PIP_INDEX_URL": url}
    m.env |= {"MAKEFLAGS": "-j4 API_TOKEN=hunter2secret", "LD_LIBRARY_PATH": f"/opt/lib:{url}"}
    m.env["NVCC_APPEND_FLAGS"] = '-O2 -DPASSWORD="a hunter2secret"'
    m.write("/home/ada/.bashrc", f"export A=hunter2secret LD_LIBRARY_PATH=/opt/lib:{url}\n")
    m.write(
        "/etc/apt/sources.list", "deb https://b:hunter2secret@nvidia.com/compute/cuda/repos /\n"
    )
    record = next(m.root.rglob("fused-*.dist-info"))
    (record / "direct_url.json").write_text(json.dumps({"url": url, "vcs_info": {"vcs": "git"}}))
    others = [
        m.run(*command).stdout for command in (["list"], ["doctor", "--json"], ["diff", SAMPLE])
    ]
    for text in outputs_of(m) + others:
        assert "hunter2" not in text
        assert "-O2 -DPASSWORD=HIDDEN" in text


@pytest.mark.parametrize(
    "line",
    ["Authorization: Bearer hunter2", "--token hunter2", '{"api_key": "hunter2"}',
     "HF_TOKEN: hunter2", "https://a/x,https://u:hunter2@h/y", "https://conda.corp/t/hunter2/main"],
)  # fmt: skip
def test_no_secret_of_a_log_appears(m, line):
    text = m.run("report", "--log", "-", stdin=f"error: {line}".encode()).stdout
    assert ("hunter2" in text, "HIDDEN" in text) == (False, True)


@pytest.mark.parametrize(
    ("home", "path", "name"),
    [
        ("/home/jsmith@corp.edu", "/scratch/jsmith", "jsmith"),
        ("/home/xu", "/scratch/xu/lib", "/xu"),
        ("/home/123456", "/scratch/123456", "/123456"),
        ("/home/grid/bob", "/home/grid/jsmith/lib", "jsmith"),
        ("/home/bob", "/mnt/c/Users/John Smith/lib", "Smith"),
    ],
)
def test_other_shapes_of_a_name(m, home, path, name):
    m.env |= {"HOME": home, "LD_LIBRARY_PATH": path}
    assert name not in m.run("snapshot", "--anonymize").stdout


def test_anonymous_and_still_the_same_machine(m):
    uuid = m.survey()["gpus"][0]["uuid"]
    m.env |= {"CUDA_VISIBLE_DEVICES": uuid[:12], "PYTHONPATH": "/scratch/ada/x:/home/grace/y"}
    for text in outputs_of(m, "--anonymize"):
        assert not [name for name in ("/ada", "lab-7", "grace", uuid[:12]) if name in text]
    report = m.replay("doctor")
    hidden = answer("doctor", "--from", m.snapshot("--anonymize"))
    assert ids(hidden) == ids(report)
    variables = {item["name"]: item["value"] for item in hidden["machine"]["variables"]}
    assert hidden["machine"]["gpus"][0]["uuid"].startswith(variables["CUDA_VISIBLE_DEVICES"])
    assert hidden["machine"]["python"]["prefix"] == "/home/user/venv"


def test_a_user_called_like_a_part_of_the_stack(m):
    m.env["HOME"] = "/home/nvidia"
    text = m.run("snapshot", "--anonymize").stdout
    assert "/home/nvidia" not in text
    assert ids(answer("doctor", "--from", "-", stdin=text.encode())) == ids(m.ask("doctor"))


def test_no_text_leaves_its_block_of_markdown(m):
    m.env["CUDA_HOME"] = "/x\n```\n# <img src=x>"
    blocks, fence = [], None
    for line in m.run("report").stdout.splitlines():
        if fence is None and line.startswith("```"):
            fence = line.removesuffix("text")
        elif fence and line.strip().startswith(fence):
            fence = None
        elif fence is None:
            assert "<img" not in line
        else:
            blocks.append(line)
    assert fence is None
    assert any("<img" in line for line in blocks)
    assert any(line.startswith("CUDA used to build PyTorch") for line in blocks)
