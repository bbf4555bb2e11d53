"""`diff`, and `fleet` on files. tests/real collects through sshd and Slurm."""

import json

from support.command import answer, cudamedic, ids


def copies(file, folder, hosts):
    snapshot = json.loads(file.read_text())
    folder.mkdir(exist_ok=True)
    for number, host in enumerate(hosts):
        snapshot["machine"]["hostname"] = host
        snapshot["facts"]["gpus"][0]["uuid"] = f"GPU-{number:08x}"
        snapshot["facts"]["platform"]["memory"]["value"] += number
        (folder / f"{host}.json").write_text(json.dumps(snapshot))


def test_what_explains_a_new_finding_comes_first(m):
    m.builder()
    before = m.snapshot(name="before")
    assert m.ask("diff", before)["differences"] == []
    m.gcc("12")
    m.env |= {"CUDA_VISIBLE_DEVICES": "", "CC": "gcc"}
    report = m.ask("diff", before, "live")
    first, names = report["differences"][0], [item["name"] for item in report["differences"]]
    assert (first["name"], first["explains"]) == ("CUDA_VISIBLE_DEVICES", ["gpu-not-visible"])
    assert "host compiler" in names
    assert ([item["id"] for item in report["new_findings"]], report["exit"]) == (
        ["gpu-not-visible"],
        1,
    )
    back = answer("diff", m.snapshot(), before)
    assert (len(back["gone_findings"]), back["exit"]) == (1, 0)


def test_groups(m, tmp_path):
    m.builder()
    folder = tmp_path / "nodes"
    copies(
        m.snapshot(),
        folder,
        [f"gpu{n:03}" for n in range(1, 13) if n != 7] + ["n9", "n10", "login"],
    )
    m.remove("/usr/lib/x86_64-linux-gnu/libcuda.so.580.95.05")
    m.driver_libraries("535.104.05")
    copies(m.snapshot(), folder, ["gpu007"])
    (folder / "cut.json").write_text(m.snapshot().read_text()[:500])
    fleet = answer("fleet", folder, tmp_path / "absent.json")
    most, odd = fleet["groups"]
    assert (most["range"], most["findings"]) == ("gpu[001-006,008-012],login,n[9-10]", [])
    assert (odd["hosts"], ids(odd), fleet["exit"]) == (["gpu007"], ["driver-version-mismatch"], 1)
    assert odd["differences"][0]["after"] == "535.104.05"
    assert [item["host"].rsplit("/")[-1] for item in fleet["skipped"]] == [
        "absent.json",
        "cut.json",
    ]
    text = cudamedic("fleet", folder).stdout
    assert "15 hosts in 2 groups, 1 skipped." in text
    assert max(map(len, text.splitlines())) <= 80
    assert "truncated" in cudamedic("fleet", folder / "cut.json", statuses=(2,)).stderr


def test_a_missing_engine_is_named():
    for option, name in [(["--slurm"], "Slurm"), (["--hosts", "a"], "ClusterShell")]:
        assert name in cudamedic("fleet", *option, env={"PATH": "/nowhere"}, statuses=(3,)).stderr


def test_a_message_that_srun_relays_in_the_middle_of_a_snapshot(m, tmp_path):
    """Slurm 22.05's srun relays a task's two streams in pieces, in either order."""
    m.builder()
    file = m.snapshot()
    scripts = {
        "sinfo": "echo 'gpu1|idle|all|(null)'; echo 'gpu2|idle|all|(null)'",
        "srun": 'case "$*" in *=gpu2*) echo "srun: error: Invalid account" >&2; exit 1 ;; esac\n'
        f"head -c 1024 {file}; echo 'Lmod has reloaded cuda' >&2; tail -c +1025 {file}",
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    fleet = answer("fleet", "--slurm", env={"PATH": f"{tmp_path}:/usr/bin"})
    assert [group["range"] for group in fleet["groups"]] == ["gpu1"]
    assert fleet["notes"] == [{"host": "gpu1", "reason": "it also printed: Lmod has reloaded cuda"}]
    assert fleet["skipped"] == [{"host": "gpu2", "reason": "srun: error: Invalid account"}]
