"""No output holds a credential, and a report names no other host. What a diagnosis needs stays."""

import base64
import hashlib
import json
import random
import shlex
import string

import pytest

from support.command import cudamedic


def made_up(seed, length=34, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(letters, k=length))


KEY = made_up(1)
HEX = hashlib.sha1(b"key").hexdigest()
DIGEST = hashlib.sha256(b"layer").hexdigest()
WORD = "Walnut-tree7"
BASE64 = base64.b64encode(hashlib.sha256(b"secret").digest()).decode().rstrip("=")


def report(m, line, *options):
    """Without its spaces, since a long word may be wrapped."""
    done = m.run("report", "--log", "-", *options, stdin=f"error: {line}\n".encode())
    return "".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("Command '['python', 'train.py', '--hf_token', '{}']' returned 1", WORD),
        ("Invalid token passed: hf_{}", KEY),
        ("Incorrect API key provided: sk-proj-{}", KEY),
        ("Authorization: token {}", HEX),
        ("cannot connect to user:{}@proxy.example:3128", WORD),
        ("403 for https://wheels.example/{}/acme/torch.whl", KEY),
        ("403 for https://wheels.example/{}/acme/torch.whl", HEX),
        ("403 for https://bucket.example/a.whl?X-Signature={}", WORD),
        ("curl -fsSL -u ada:{} https://example.com failed", WORD),
        ("docker login -u ada -p {} failed", WORD),
        ("echo '{}' | sudo -S apt-get install failed", WORD),
        ("the server refused {}", KEY),
        ("the server refused unheardof_{}", KEY),
        ("the server refused {}", BASE64),
        ("the server refused {}", HEX),
        ("wandb: your key {} is not valid", HEX),
        ("Cookie: id={}", WORD),
        ("Max retries exceeded with url: /t/{}/acme/repodata.json", WORD),
        ("Max retries exceeded with url: /{}/simple/torch/", HEX),
        ("Max retries exceeded with url: /m.bin?code={}", WORD),
        ("403 for https://wheels.example/packages/{}/simple/", HEX),
        ("curl -u ada:'{}' https://example.com failed", WORD),
        ('curl -u "ada":"{}" https://example.com failed', WORD),
        ("smbclient -U ada%{} failed", WORD),
        ("DB_PASSWORD=${} is wrong", WORD.lower()),
        ("setenv DB_PASSWORD {}", WORD),
        ("cannot fetch https%3A%2F%2Fada%3A{}%40example.com", WORD),
        ("failed to push image with {}", HEX),
        ("API key must be 40 digits long, got {}", HEX),
        ("sent Basic {}", base64.b64encode(b"ada:walnuts").decode()),
    ],
)
def test_a_report_hides_a_credential(m, line, secret):
    for form in ([], ["--html"]):
        text = report(m, line.format(secret), *form)
        assert secret[2:-2] not in text
        assert "HIDDEN" in text or "user@host.invalid" in text


def test_keys_of_any_issuer_are_known_by_their_shape(m):
    keys = [made_up(seed, 24 + seed % 40) for seed in range(60)]
    for first in range(0, len(keys), 3):
        text = report(m, "refused " + " and ".join(keys[first : first + 3]))
        assert "refusedHIDDENandHIDDENandHIDDEN" in text


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("mail to {} bounced", "ada.lovelace@uni.example"),
        ("connection to {}:29500 refused", "10.3.0.26"),
        ("peer {} went away", "192.168.7.20"),
        ("failed to establish connection with {}", "10.9.8.7"),
        ("cannot mount {}:/export", "storage.uni.ac.in"),
        ("ssh {} failed", "grace@falcon"),
        ("NET/Socket : Using [0]eth0:{}%eth0", "fe80::a6bf:1ff:fe3c:77d2"),
        ("Could not resolve host: {}", "artifacts"),
        ("404 for https://{}/simple/torch/", "pypi.acme.internal"),
        ("{}:41:97 [0] NCCL WARN giving up", "sable"),
        ("the node '{}_22817_0' sent no heartbeat", "n44.hpc.uni.edu"),
        ("{}@203.0.113.84: Permission denied", "grace"),
        ("Mar  4 09:12:51 {} kernel: something broke", "sable"),
    ],
)
def test_a_report_names_no_other_host_or_person(m, line, name):
    text = report(m, line.format(name))
    assert (name in text, "error:" in text) == (False, True)


@pytest.mark.parametrize(
    "line",
    [
        "undefined symbol: _ZN3c106detail14torchCheckFailEPKcS2_jRKSs",
        f"expected sha256 {DIGEST}",
        f"nvidia/cuda@sha256:{DIGEST} not found",
        f"cannot check out commit {HEX}",
        "requires nvidia-cudnn-cu12==9.1.0.70",
        "built with TensorRT 10.3.0.26",
        "upgrading TensorRT from 8.6.1.6 to 10.3.0.26 failed",
        "unsupported gpu token sm_120a",
        "cudnnBackendGetAttribute and cublasLtMatmulAlgoGetHeuristic",
        "pad_token_id=50256 equals eos_token_id=50256",
        "expected a name before '::' token in c10::Dead::add",
        "404 for https://download.pytorch.org/whl/cu124/torch/",
        "torch-2.4.0+cu121-cp311-cp311-manylinux2014_x86_64.whl",
    ],
)
def test_what_a_diagnosis_needs_stays(m, line):
    assert "".join(line.split()) in report(m, line)


def test_a_report_quotes_only_what_the_finding_needs(m):
    fault = "libcudnn.so.8: cannot open shared object file: No such file or directory"
    lead = "training the unannounced model on the customer's scans stopped, since "
    text = report(m, f"{lead}{fault} (while reading patient 7)")
    assert "libcudnn.so.8:cannotopen" in text
    assert not [word for word in ("unannounced", "patient") if word in text]


def test_a_variables_credential_is_hidden_wherever_it_turns_up(m):
    m.env["SITE_TOKEN"] = WORD
    assert "refusedHIDDEN" in report(m, f"refused {WORD}")


@pytest.mark.parametrize(
    "command",
    [
        "doctor --for build", "list", "snapshot", "report", "report --html", "fix --dry-run",
        "trace torch", "plan cuda", "explain -", "explain --no-host -",
        "doctor --python URL", "plan URL", "explain URL", "list --frobnicate=URL", "diff URL",
    ],
)  # fmt: skip
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_no_command_prints_a_credential(m, command, form):
    url = f"https://ada:{WORD}@pypi.example/simple"
    m.builder()
    m.env |= {"LD_LIBRARY_PATH": f"/opt/lib:{url}", "CUDA_HOME": url}
    arguments = [*command.replace("URL", url).split(), *form]
    if "--no-host" in arguments:
        done = cudamedic(*arguments, stdin=f"error: {url} is gone".encode())
    else:
        done = m.run(*arguments, stdin=f"error: {url} is gone".encode())
    said = "".join((done.stdout + done.stderr).split())
    assert said
    assert WORD not in said


@pytest.mark.parametrize(
    "folder",
    [
        "Basic Research", "hf_py310cu118torch21", "hf_Qwen2VL7BInstruct", "runs/key=resnet50",
        f"jürgen/.cache/uv/{KEY[:21]}", f"my work/uv/{KEY[:21]}", f"store/{HEX}", "cuda-13.0",
    ],
)  # fmt: skip
def test_a_printed_command_keeps_its_paths(m, folder):
    m.workstation()
    m.env["CACHE_KEY"] = "cuda-13.0"
    python = m.python(f"/data/{folder}/venv")
    for name in ("onnxruntime", "onnxruntime-gpu"):
        python.package(name, "1.18.0", "onnxruntime")
    report = m.ask("doctor")
    assert "HIDDEN" not in json.dumps(report)
    assert shlex.split(report["findings"][0]["commands"][0])[0] == f"{python.prefix}/bin/python3"


def test_the_words_after_a_private_key_stay(m):
    marks = [f"-----{edge} PRIVATE KEY-----" for edge in ("BEGIN", "END")]
    assert "HIDDEN-----ENDPRIVATEKEY-----isbad" in report(m, f"{marks[0]}abc{marks[1]} is bad")


def test_env_hands_a_shell_its_own_values_whole(m):
    m.builder()
    m.env["PATH"] = f"/opt/{KEY}/bin:/usr/bin"
    m.env.pop("CUDA_HOME", None)
    assert KEY in json.loads(m.run("env", "--json").stdout)["set"]["PATH"]


def test_a_snapshot_says_which_personal_details_it_holds(m):
    m.builder()
    [said] = m.run("snapshot").stderr.splitlines()
    for words in ("the host's name", "user names and home folders", "GPU UUIDs", "--anonymize"):
        assert words in said
    [said] = m.run("snapshot", "--anonymize").stderr.splitlines()
    assert said.endswith("holds the names of its folders")
