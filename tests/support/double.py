"""Builds the doubles of the driver and its libraries."""

import subprocess

from support.command import PROJECT

SOURCES = PROJECT / "tests/support/doubles"
LIBRARIES = ["libcublas.so.12", "libcudnn.so.9", "libnccl.so.2"]
# A shell function that returns once the double of NVML has been asked so many more times.
AWAIT_SAMPLES = """await_samples() {
  : > "$GPU_USE.samples"
  until [ "$(wc -c < "$GPU_USE.samples")" -ge "$1" ]; do sleep 0.02; done
}"""


def build_doubles(folder):
    sources = {"cuda": "libcuda.so.1", "nvml": "libnvidia-ml.so.1", "libraries": "all.so"}
    for source, name in sources.items():
        command = ["c++", "-std=c++20", "-shared", "-fPIC", SOURCES / f"{source}.cpp"]
        subprocess.run([*command, "-o", folder / name], check=True)
    for name in LIBRARIES:
        (folder / name).write_bytes((folder / "all.so").read_bytes())
    return folder


def statuses(report):
    return {check["id"]: check["status"] for check in report["checks"]}


def check_of(report, name):
    return next(check for check in report["checks"] if check["id"] == name)


def failures(report):
    """The id of each failed check, with those of its causes."""
    return {
        check["id"]: [finding["id"] for finding in check["findings"]]
        for check in report["checks"]
        if check["status"] == "failed"
    }
