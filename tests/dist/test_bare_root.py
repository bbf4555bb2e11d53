"""Downloads in a root that holds only the release binary and glibc."""

import re
import shutil
import subprocess

import pytest

from support import releases
from support.command import PROJECT, private_mounts
from support.user import GPU

BINARY = PROJECT / "dist/cudamedic"
BUNDLES = {
    "debian-and-arch": "etc/ssl/certs/ca-certificates.crt",
    "rhel": "etc/pki/tls/certs/ca-bundle.crt",
    "fedora": "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "suse": "etc/ssl/ca-bundle.pem",
}


def copy(source, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, path)


@pytest.fixture
def root(tmp_path, mirror):
    mirror.manifest("cuda", "12.4.1", releases.toolkit("12.4.1"))
    folder = tmp_path / "root"
    copy(BINARY, folder / "cudamedic")
    for library in re.findall(r"\s/(\S+) \(", subprocess.check_output(["ldd", BINARY], text=True)):
        copy(f"/{library}", folder / library)
    return folder


def install(root, url, **variables):
    command = [*private_mounts(), "chroot", root, "/cudamedic", "install", "cuda@12.4", *GPU]
    return subprocess.run(
        [*command, "--yes", "--no-verify", "--mirror", url],
        env={"PATH": "/usr/sbin:/usr/bin", "CUDAMEDIC_HOME": "/medic", **variables},
        capture_output=True,
        text=True,
    )


def assert_installs(root, url, **variables):
    done = install(root, url, **variables)
    assert done.returncode == 0, done.stderr
    assert (root / "medic/store/current/bin/nvcc").is_file()


@pytest.mark.parametrize("layout", BUNDLES)
def test_the_certificates_of_each_distribution(root, mirror, layout):
    copy(mirror.use_tls(root.parent), root / BUNDLES[layout])
    assert_installs(root, mirror.url)


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE"])
def test_certificates_that_a_variable_names(root, mirror, variable):
    copy(mirror.use_tls(root.parent), root / "site.pem")
    assert_installs(root, mirror.url, **{variable: "/site.pem"})


def test_missing_certificates_are_named_as_the_cause(root, mirror):
    mirror.use_tls(root.parent)
    done = install(root, mirror.url)
    assert done.returncode == 3
    assert "no CA certificates" in done.stderr
    assert mirror.requests == []


def test_a_certificate_for_another_host_is_refused(root, mirror):
    copy(mirror.use_tls(root.parent), root / BUNDLES["rhel"])
    done = install(root, mirror.url.replace("127.0.0.1", "localhost"))
    assert done.returncode == 3
    assert "host name 'localhost'" in done.stderr
    assert mirror.requests == []


def test_a_proxy(root, mirror):
    assert_installs(root, "http://127.0.0.1:1", http_proxy=mirror.url)
