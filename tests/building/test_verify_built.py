"""`verify` of what `build` has installed, and the record that it goes by."""

import json
import subprocess
from pathlib import Path

import pytest

from support.elf import elf
from support.workshop import write_files

SAMPLE = (Path(__file__).parent / "samples/extension-1.json").read_text()


def verify(shop, *arguments, only="extensions", gpu=("--gpu", "sm_75"), status=0):
    """Each check by its id."""
    done = shop.user.run(
        "verify", "--json", "--no-gpu", "--only", only, *gpu, *arguments, statuses=(status,)
    )
    return {check["id"]: check for check in json.loads(done.stdout)["checks"]}


def outcomes(checks):
    """The cause of each failure, and else the status."""
    return {
        name: check["findings"][0]["id"] if check["findings"] else check["status"]
        for name, check in checks.items()
    }


def install_sample(shop, record=SAMPLE, init="", library=None):
    files = {"fused-1.0.dist-info/cudamedic.json": record, "fused/__init__.py": init}
    files["fused/libkernels.so"] = library or elf("libkernels.so", gpu_code=["sm_75"])
    write_files(shop.site, files)


def module(**parts):
    return elf("libkernels.so", defines=["PyInit_libkernels"], gpu_code=["sm_75"], **parts)


PASSED = {"fused.import": "passed", "fused.trace": "passed", "fused.code": "passed"}


def test_the_record_comes_and_goes_with_the_installation(shop):
    assert verify(shop, status=3)["extensions.import"]["status"] == "skipped"
    shop.build(shop.source())
    record = shop.site / "fused-1.0.dist-info/cudamedic.json"
    [library] = shop.site.glob("fused/*.so")
    assert json.loads(record.read_text()) == json.loads(SAMPLE) | {
        "modules": ["fused", "fused._C"],
        "files": [f"fused/{library.name}"],
    }
    assert outcomes(verify(shop)) == PASSED
    other = verify(shop, only="fused.code", gpu=("--gpu", "sm_90"), status=1)
    assert outcomes(other) == {"fused.code": "arch-not-in-binary"}

    uninstall = [shop.python, "-m", "pip", "uninstall", "--yes", "fused"]
    subprocess.run(uninstall, env=shop.env, check=True, capture_output=True)
    assert not record.parent.exists()


def test_a_record_of_format_1_is_checked_unasked(shop):
    install_sample(shop)
    done = shop.user.run("verify", "--json", "--no-gpu", "--gpu", "sm_75", statuses=(0, 1))
    checks = {check["id"]: check for check in json.loads(done.stdout)["checks"]}
    assert outcomes(checks).items() >= PASSED.items()


def test_compiled_files_in_a_checkout(shop):
    path = shop.work / "checkout/libkernels.so"
    install_sample(shop, SAMPLE.replace("fused/libkernels.so", str(path)))
    write_files(path.parent, {path.name: module()})
    assert outcomes(verify(shop)) == PASSED
    write_files(path.parent, {path.name: elf(path.name)})
    assert outcomes(verify(shop, status=1))["fused.code"] == "framework-cpu-only"
    path.unlink()
    assert verify(shop, status=1)["fused.trace"]["detail"] == "libkernels.so is gone"


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"imports": ["gone"]}, "extension-abi-mismatch"),
        ({"needs": ["libcudart.so.7.5"]}, "library-not-found"),
    ],
)
def test_a_module_that_no_longer_resolves(shop, parts, cause):
    install_sample(shop, init="from . import libkernels", library=module(**parts))
    checks = verify(shop, status=1)
    assert outcomes(checks) == PASSED | {"fused.import": cause, "fused.trace": cause}
    assert "ImportError" in checks["fused.import"]["detail"]


def test_a_library_that_the_package_opens_first_counts_as_found(shop):
    own = write_files(shop.work, {"libcudart.so.7.5": elf("libcudart.so.7.5")})
    init = f"import ctypes; ctypes.CDLL('{own}/libcudart.so.7.5')"
    install_sample(shop, init=init, library=module(needs=["libcudart.so.7.5"]))
    assert outcomes(verify(shop)) == PASSED


def test_an_import_that_crashes_fails_alone(shop):
    install_sample(shop, init="import os; os.abort()")
    checks = verify(shop, status=1)
    assert outcomes(checks) == PASSED | {"fused.import": "failed"}
    assert "crashed" in checks["fused.import"]["detail"]


def test_an_import_that_needs_a_gpu_is_skipped_without_one(shop):
    if shop.user.ask("list")["machine"]["gpus"]:
        pytest.skip("this machine has a GPU")
    install_sample(shop, init="raise RuntimeError('Found no NVIDIA driver on your system')")
    assert outcomes(verify(shop, "--strict", gpu=())) == PASSED | {
        "fused.import": "skipped",
        "fused.code": "skipped",
    }


def test_a_record_of_a_later_format_is_not_read(shop):
    install_sample(shop, SAMPLE.replace('"format": 1', '"format": 2'))
    [check] = verify(shop, only="fused", status=3).values()
    assert check["status"] == "skipped"
    assert "cudamedic.json" in check["detail"]
