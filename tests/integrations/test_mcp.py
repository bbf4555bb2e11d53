"""`cudamedic mcp`, through the protocol's official Python client and line by line."""

import json
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest

from support import broken
from support.clone import Clone
from support.command import BINARY, PROJECT, TEST_TOOLS, cudamedic, ids

BAD_ARCH = "nvcc fatal   : Unsupported gpu architecture 'compute_90'\n"
UNKNOWN = """Building wheel for zork (setup.py): started
zork.c:3:1: error: the grue has eaten this line
error: command '/usr/bin/gcc' failed with exit code 1
ERROR: Failed building wheel for zork
"""


def through_client(calls, env, mode="auto"):
    """What mcp_client.py got: the protocol's revision, the tools, and each call's result."""
    command = [TEST_TOOLS / "mcp/bin/python", Path(__file__).with_name("mcp_client.py")]
    job = json.dumps({"program": str(BINARY), "mode": mode, "env": env, "calls": calls})
    return json.loads(subprocess.check_output(command, input=job, text=True, timeout=300))


def exchange(*messages, **options):
    lines = [m if isinstance(m, bytes) else json.dumps(m).encode() for m in messages]
    done = cudamedic("mcp", stdin=b"\n".join(lines), statuses=(0,), **options)
    return [json.loads(line) for line in done.stdout.splitlines()]


def request(method, **params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def call(tool, env=None, **arguments):
    messages = request("tools/list"), request("tools/call", name=tool, arguments=arguments)
    listed, called = (answer["result"] for answer in exchange(*messages, env=env))
    [schema] = [item["outputSchema"] for item in listed["tools"] if item["name"] == tool]
    jsonschema.validate(called["structuredContent"], schema)
    assert json.loads(called["content"][0]["text"]) == called["structuredContent"]
    assert called["isError"] == ("error" in called["structuredContent"])
    return called["structuredContent"]


@pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_official_client_calls_every_tool(m, mode, revision):
    m.builder()
    good = str(m.snapshot(name="good"))
    broken.old_copies(m)
    before, there = m.contents(), {"root": str(m.root)}
    calls = {
        "doctor": there,
        "explain": {"log": BAD_ARCH, **there},
        "list": there,
        "trace": {"target": "torch", **there},
        "describe_finding": {"id": "driver-too-old"},
        "diff": {"snapshots": [good, str(m.snapshot())]},
        "plan": {"specs": ["torch@2.4"], **there},
        "plan_fix": there,
        "plan_setup": {"folder": "/nowhere"},
    }
    got = through_client(calls, m.env, mode)
    assert got["revision"] == revision
    assert [tool["name"] for tool in got["tools"]] == list(calls)
    assert all(tool["annotations"]["readOnlyHint"] for tool in got["tools"])
    said = {name: result["structuredContent"] for name, result in got["results"].items()}
    assert ids(said["doctor"]) == ids(m.ask("doctor"))
    assert ids(said["explain"])[0] == "arch-unsupported-by-toolkit"
    assert said["list"]["machine"]["gpus"][0]["compute_capability"] == "8.6"
    assert said["trace"]["loads"]
    assert "driver" in said["describe_finding"]["cause"]
    assert "library-shadowed" in [finding["id"] for finding in said["diff"]["new_findings"]]
    assert said["plan"]["stack"]["torch"]["version"].startswith("2.4")
    assert said["plan_fix"]["changes"]
    assert "/nowhere" in said["plan_setup"]["error"]
    assert m.contents() == before
    assert len(json.dumps(said["doctor"])) < len(m.run("doctor", "--json").stdout) / 4


def test_a_plan_is_made_only_by_its_command(m):
    m.workstation("GeForce GTX 1080", "390.116")
    broken.old_copies(m)
    line = call("plan_fix", m.env, root=str(m.root))["apply"]
    assert "library-shadowed" in ids(m.ask("doctor"))
    script = f'cudamedic() {{ "$0" "$@"; }}; {line}'
    subprocess.run(["/bin/bash", "-c", script, BINARY], env=m.env, check=True)
    assert ids(m.ask("doctor")) == []


def test_a_plan_of_a_setup_makes_nothing(user):
    clone = Clone(user)
    clone.publish("six")
    clone.write({"requirements.txt": "six\n"})
    arguments = {"folder": str(clone.top), "gpu": "sm_86", "driver": "570.133.07"}
    plan = call("plan_setup", user.env, **arguments)
    assert plan["files"] == [str(clone.top / "requirements.txt")]
    assert plan["apply"].startswith("cudamedic setup --yes")
    assert not Path(plan["environment"]).exists()


def test_an_unrecognised_log_comes_with_its_step_and_the_machine(m):
    m.builder()
    said = call("explain", m.env, log=UNKNOWN, root=str(m.root))
    assert (ids(said), said["failure"]["package"]) == ([], "zork")
    assert "grue" in said["failure"]["first_error"]["line"]
    assert said["failure"]["steps"]
    assert said["machine"]["toolkits"][0]["version"].startswith("12.1")
    assert "machine" not in call("explain", log=UNKNOWN, no_host=True)


def test_a_long_list_is_cut_and_says_so(m):
    m.library("/opt/app.so", needs=["libgone.so.1"], imports=[f"f{n}" for n in range(100)])
    said = call("trace", m.env, target="/opt/app.so", root=str(m.root))
    assert [item["name"] for item in said["missing"]] == ["libgone.so.1"]
    assert (len(said["undefined"]), said["omitted"]) == (60, ["40 more of undefined"])


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("plan_fix", {"ids": ["--dry-run=false", "--yes"]}, "looks like an option"),
        ("plan_fix", {"yes": True}, "there is no parameter yes"),
        ("doctor", {"program": "undo"}, "undo"),
        ("doctor", {"python": "a\0b"}, "NUL"),
        ("doctor", {"pid": "1"}, "pid must be of the type integer"),
        ("doctor", {"snapshot": "-"}, "standard input"),
        ("plan", {"specs": [1]}, "array of strings"),
        ("explain", {}, "exactly one of log and path"),
        ("explain", {"log": "a", "path": "b"}, "exactly one of log and path"),
        ("trace", {}, "give target"),
    ],
)
def test_a_bad_call_says_why(tool, arguments, words):
    assert words in call(tool, **arguments)["error"]


def test_bad_messages_do_not_end_it():
    later = {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
    answers = exchange(
        b"{",
        b'"\xff"',
        b"[" * 100_000 + b"]" * 100_000,
        b"",
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        [],
        request("resources/list"),
        request("tools/call", name="fix"),
        request("ping", _meta=later),
        [request("ping")],
    )
    codes = [answer["error"]["code"] for answer in answers[:-1]]
    assert codes == [-32700] * 3 + [-32600, -32601, -32602, -32022]
    assert answers[-1] == [{"jsonrpc": "2.0", "id": 7, "result": {}}]


def test_the_skill_names_real_tools_and_commands():
    skill = (PROJECT / "integrations/skills/cudamedic/SKILL.md").read_text()
    assert re.match(r"---\nname: cudamedic\ndescription: [^\n:]{1,1024}\n---\n", skill)
    tools = {tool["name"] for tool in exchange(request("tools/list"))[0]["result"]["tools"]}
    rows = re.findall(r"`cudamedic (\w+)([^`]*)` \| `(\w+)`", skill)
    assert rows
    for command, rest, tool in rows:
        assert tool in tools
        assert all(
            flag in cudamedic(command, "--help").stdout for flag in re.findall(r"--\S+", rest)
        )
