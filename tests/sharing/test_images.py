import gzip
import hashlib
import io
import json
import tarfile

import pytest

from support.command import answer, cudamedic, ids
from support.machine import Machine

NODE = ("--gpu", "sm_86", "--driver", "535.104.05")


def tar(files, folder=None):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        if folder:
            archive.add(folder, ".")
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


def save(form, layers, variables):
    blobs = {}

    def blob(content):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        digest = hashlib.sha256(content).hexdigest()
        blobs[f"blobs/sha256/{digest}"] = content
        return {"digest": f"sha256:{digest}"}

    settings = blob({"config": {"Env": [f"{name}={value}" for name, value in variables.items()]}})
    listed = [blob(gzip.compress(layer, 1) if form == "oci" else layer) for layer in layers]
    if form == "docker":
        names = list(blobs)
        manifest = [{"Config": names[0], "Layers": names[1:], "RepoTags": ["lab/train:1"]}]
        return tar(blobs | {"manifest.json": json.dumps(manifest).encode()})
    image = blob({"config": settings, "layers": listed})
    inner = blob({"manifests": [{"digest": "sha256:absent"}, image]})
    return tar(blobs | {"index.json": json.dumps({"manifests": [inner]}).encode()})


@pytest.fixture
def image(m, tmp_path):
    """Writes an archive of an image with torch for CUDA 12.1, and no driver."""
    m.builder()
    for folder in ("/proc", "/sys", "/dev", "/lib/modules"):
        m.remove(folder)
    for library in [*m.root.rglob("libcuda.so*"), *m.root.rglob("libnvidia-ml*")]:
        library.unlink()

    def write(form="docker", later=None, **variables):
        layers = [tar({}, m.root), tar(later or {})]
        (tmp_path / "image.tar").write_bytes(save(form, layers, m.env | variables))
        return tmp_path / "image.tar"

    return write


@pytest.mark.parametrize("form", ["docker", "oci"])
def test_an_archive_answers_as_its_unpacked_root(m, image, form):
    file = image(form)
    for node, found in [(NODE, []), (("--gpu", "sm_86", "--driver", "470.82"), ["driver-too-old"])]:
        report = answer("doctor", "--image", file, *node, env={"CUDA_HOME": "/not/mine"})
        unpacked = m.ask("doctor", *node)["findings"]
        for finding in unpacked:  # `fix` cannot change an archive, so it is not offered there.
            offer = finding["shortcut"] + "\n# or, by hand:\n"
            assert offer.startswith("cudamedic fix ")
            finding.update(fix=finding["fix"].replace(offer, ""), shortcut=None)
        assert (ids(report), report["findings"]) == (found, unpacked)
    assert answer("trace", "torch", "--image", file) == m.ask("trace", "torch")


@pytest.mark.parametrize("whiteout", [".wh.cuda-12.1", "cuda-12.1/.wh..wh..opq"])
def test_a_later_layer_deletes(image, whiteout):
    assert answer("list", "--image", image())["machine"]["toolkits"]
    file = image(later={f"usr/local/{whiteout}": b"", "../../etc/hostname": b"inside"})
    machine = answer("list", "--image", file)["machine"]
    assert (machine["toolkits"], machine["hostname"]) == ([], "inside")


def test_the_runtimes_own_requirement(image):
    wanted = "cuda>=12.4 brand=tesla,driver>=470,driver<471 brand=tesla,driver>=525,driver<526"
    file = image(NVIDIA_REQUIRE_CUDA=wanted)
    for driver, found in [("535.104.05", ["driver-too-old"]), ("525.85.12", []), ("550.54.15", [])]:
        assert ids(answer("doctor", "--image", file, "--gpu", "sm_86", "--driver", driver)) == found


def test_a_target_lends_its_gpus_and_driver(image, tmp_path):
    node = Machine(tmp_path / "node")
    node.workstation("GeForce RTX 5090", is_open=True)
    report = answer("doctor", "--image", image(), "--target", node.snapshot())
    assert (report["machine"]["gpus"][0]["name"], ids(report)[0]) == (
        "NVIDIA GeForce RTX 5090",
        "arch-not-in-binary",
    )


def test_forward_compatibility_serves_only_data_centres(m, image, tmp_path):
    m.library("/usr/local/cuda-12.1/compat/libcuda.so.530.30.02", "libcuda.so.1")
    m.link("/usr/local/cuda", "cuda-12.1")
    for gpu, found in [("A100-SXM4-40GB", []), ("GeForce RTX 3090", ["driver-too-old"])]:
        node = Machine(tmp_path / gpu)
        node.workstation(gpu, "470.82.01")
        assert ids(answer("doctor", "--image", image(), "--target", node.snapshot())) == found


def test_what_an_image_does_to_the_mounted_driver(m, image):
    m.library("/opt/old/libcuda.so.470.82.01", "libcuda.so.1")
    file = image(LD_LIBRARY_PATH="/opt/old", NVIDIA_DRIVER_CAPABILITIES="utility")
    assert ids(answer("doctor", "--image", file, *NODE)) == [
        "driver-version-mismatch",
        "gpu-not-visible",
    ]


def test_bad_archives(image, tmp_path):
    whole = image().read_bytes()
    for content, words in [
        (whole[:20000], "damaged"),
        (tar({"a": b"1"}), "manifest.json"),
        (b"x", "archive"),
    ]:
        (tmp_path / "bad.tar").write_bytes(content)
        said = cudamedic("doctor", "--image", tmp_path / "bad.tar", statuses=(2,)).stderr
        assert "bad.tar" in said
        assert words in said
