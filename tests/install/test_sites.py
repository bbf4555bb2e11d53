"""Downloading with what a site has: its libcurl, proxy, certificates and disks."""

import shutil
import subprocess

import pytest

from support import releases
from support.command import PROJECT


def test_a_libcurl_that_raises_sigpipe(stocked):
    source = PROJECT / "tests/support/old_libcurl.c"
    library = stocked.work / "old/libcurl.so.4"
    library.parent.mkdir()
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-Wall", "-Werror", "-o", library, source], check=True
    )
    stocked.env["LD_LIBRARY_PATH"] = str(library.parent)
    stocked.install("cuda@12.4")
    assert "release 12.4" in stocked.shell("nvcc")


def test_a_proxy_that_refuses_a_tunnel(stocked):
    stocked.env["https_proxy"] = stocked.mirror.url
    secure = stocked.mirror.url.replace("http", "https")
    done = stocked.install("cuda@12.4", "--mirror", secure, statuses=(3,))
    assert "the proxy answered 407" in done.stderr


def test_a_build_from_source_names_a_missing_libcurl(stocked):
    for name in ("libcurl.so.4", "libcurl-gnutls.so.4"):
        (stocked.work / name).write_bytes(releases.elf(name))
    stocked.env["LD_LIBRARY_PATH"] = str(stocked.work)
    assert "install libcurl" in stocked.install("cuda@12.4", statuses=(3,)).stderr


@pytest.mark.parametrize("variable", ["SSL_CERT_DIR", "SSL_CERT_FILE", "CURL_CA_BUNDLE"])
def test_a_site_certificate(stocked, variable):
    certificate = stocked.mirror.use_tls(stocked.work)
    stocked.env[variable] = str(certificate.parent if variable == "SSL_CERT_DIR" else certificate)
    stocked.install("cuda@12.4", "--mirror", stocked.mirror.url)
    assert "release 12.4" in stocked.shell("nvcc")


def test_an_untrusted_certificate_is_refused(stocked):
    stocked.mirror.use_tls(stocked.work)
    done = stocked.install("cuda@12.4", "--mirror", stocked.mirror.url, statuses=(3,))
    assert "certificate" in done.stderr
    assert stocked.mirror.requests == []


@pytest.mark.parametrize("name", ["My Passport", "a#b", "a%20b"])
def test_a_mirror_in_an_oddly_named_folder(stocked, name):
    folder = shutil.copytree(stocked.mirror.root, stocked.work / name)
    stocked.install("cuda@12", "--mirror", folder)
    assert "release 12" in stocked.shell("nvcc")
