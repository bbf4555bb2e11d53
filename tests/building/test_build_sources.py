"""`build` of what has to be fetched: wheels, source archives and git repositories."""

import hashlib
import subprocess

import pytest

from support.elf import elf
from support.mirror import below, tarball
from support.wheels import publish
from support.workshop import project, write_files


def publish_source(shop, version):
    files = project(version)
    files["setup.py"] = "import os; open(os.environ['HOME'] + '/ran', 'w')\n" + files["setup.py"]
    return shop.user.mirror.put(
        f"simple/fused/fused-{version}.tar.gz", tarball(below(f"fused-{version}", files), "gz")
    )


def publish_binary(shop, name, version, code, folder="fused", requires=()):
    files = {
        f"{folder}/__init__.py": f"print('{name} wheel')",
        f"{folder}/libkernels.so": elf("libkernels.so", gpu_code=code),
    }
    publish(shop.user, name, version, files, requires, tag="py3-none-linux_x86_64")


@pytest.mark.parametrize(
    ("target", "version"), [("fused", "1.10"), ("Fused@1.2", "1.2"), ("fused<1.10", "1.2")]
)
def test_a_name_and_a_version(shop, target, version):
    for each in ("1.2", "1.10", "2.0rc1"):
        publish_source(shop, each)
    shop.build(target)
    assert shop.imported() == version


@pytest.mark.parametrize(
    ("code", "route"), [(["sm_75"], "published"), (["sm_90"], "source"), ([], "source")]
)
def test_a_published_wheel_only_if_it_fits(shop, code, route):
    publish_source(shop, "1.0")
    publish_binary(shop, "fused", "1.0", code)
    assert shop.ask("fused")["route"] == route
    assert shop.imported("fused") == {"published": "fused wheel", "source": "1.0"}[route]


def test_download_only_runs_nothing_and_offline_asks_no_host(shop):
    publish_source(shop, "1.0")
    assert "--download-only" in shop.build("fused", "--offline", status=3).stderr
    shop.build("fused", "--download-only")
    assert not (shop.user.home / "ran").exists()
    shop.user.mirror.requests.clear()
    shop.build("fused", "--offline")
    assert shop.imported() == "1.0"
    assert shop.user.mirror.requests == []


def test_an_archive_is_held_to_its_index(shop):
    archive = publish_source(shop, "1.0")
    archive = archive.rename(shop.user.mirror.root / archive.name)
    archive.with_name("simple").joinpath("fused").rmdir()
    link = "<a href='../../fused-1.0.tar.gz#sha256={}'>x</a>"
    shop.user.mirror.put("simple/fused", link.format("0" * 64))
    assert "SHA-256" in shop.build("fused", "--from-source", status=1).stderr
    shop.user.mirror.put(
        "simple/fused", link.format(hashlib.sha256(archive.read_bytes()).hexdigest())
    )
    shop.build("fused", "--from-source", "--wheel-dir", ".")
    shop.build(archive)
    assert shop.imported() == "1.0"
    assert "no source archive" in shop.build("unheard-of", status=1).stderr


def test_a_git_address_and_a_commit(shop):
    def commit(version):
        folder = shop.source(project(version))
        script = "git init -q && git add . && git -c user.name=x -c user.email=x commit -qm x"
        script += " && git rev-parse HEAD"
        return subprocess.check_output(script, shell=True, cwd=folder, text=True).strip()

    first, _ = commit("1.0"), commit("2.0")
    shop.build(f"git+file://{shop.work}/source@{first}")
    assert shop.imported() == "1.0"
    assert "git failed" in shop.build(f"git+file://{shop.work}/source@none", status=3).stderr


def test_spconv_gets_its_variant_and_loses_the_others(shop):
    for suffix in ("", "-cu118", "-cu126"):
        publish_binary(shop, f"cumm{suffix}", "0.7.11", [], "cumm")
        publish_binary(
            shop, f"spconv{suffix}", "2.3.8", ["sm_75"], "spconv", [("", f"cumm{suffix}")]
        )
    pip = [shop.python, "-m", "pip"]
    subprocess.run([*pip, "install", "--quiet", "spconv-cu118", "cumm"], env=shop.env, check=True)

    def installed():
        return subprocess.check_output([*pip, "freeze", "--local"], text=True).split()

    before = installed()
    shop.build("spconv", "--driver", "570")
    assert installed() == ["cumm-cu126==0.7.11", "spconv-cu126==2.3.8"]
    shop.user.run("undo", "--yes")
    assert installed() == before
    assert shop.imported("spconv") == "spconv-cu118 wheel"


def test_spconv_has_no_wheel_for_cuda_13(shop):
    site = next(shop.python.parent.parent.glob("lib/*/site-packages"))
    shop.source(
        {"torch/__init__.py": "", "torch/version.py": "__version__ = '2.9.0'\ncuda = '13.0'\n"},
        site,
    )
    said = shop.build("spconv", status=1).stderr
    assert "no wheel of spconv fits" in said
    assert "torch is for CUDA 13.0" in said


def test_only_the_named_folder_runs(shop):
    trap = f"open('{shop.work}/ran', 'w')\n"
    write_files(shop.work, {name: trap for name in ("pip.py", "signal.py", "setup.py")})
    shop.build(shop.source())
    shop.build("absent", status=1)
    shop.user.run("undo", "--yes")
    assert not (shop.work / "ran").exists()


def test_a_clone_has_a_size_limit(shop):
    # A repository of that size cannot be kept, so git's stand-in leaves a sparse file.
    git = "#!/bin/sh\nfor last; do :; done\n"
    git += 'mkdir "$last"; truncate -s 9G "$last/pack"; exec sleep 600\n'
    shop.env["PATH"] = f"{write_files(shop.user.home / 'bin', {'git': git})}:{shop.env['PATH']}"
    assert "larger than 8.0 GiB" in shop.build("git+file:///huge", status=1).stderr
    assert not list(shop.user.cache.glob("builds/trees/*"))


def test_a_tools_output_has_a_size_limit(shop):
    git = {"git": "#!/bin/sh\nexec yes >&2\n"}
    shop.env["PATH"] = f"{write_files(shop.user.home / 'bin', git)}:{shop.env['PATH']}"
    assert "printed more than 64 MiB" in shop.build("git+file:///x", status=3).stderr


def test_a_failing_tools_reason_is_shown_whole(shop):
    git = {"git": "#!/bin/sh\necho the cause >&2; seq 300 >&2; exit 1\n"}
    shop.env["PATH"] = f"{write_files(shop.user.home / 'bin', git)}:{shop.env['PATH']}"
    said = shop.build("git+file:///x", status=3).stderr
    assert said.split()[-302:] == ["the", "cause", *map(str, range(1, 301))]


def test_no_index_is_asked_when_pip_is_told_to_use_none(shop):
    publish_source(shop, "1.0")
    shop.env["PIP_NO_INDEX"] = "1"
    assert "no index" in shop.build("fused", status=1).stderr
    assert shop.user.mirror.requests == []


@pytest.mark.parametrize("name", ["torch-scatter", "fused@1.0"])
def test_a_folder_is_not_taken_for_the_package_of_its_name(shop, name):
    write_files(shop.user.work / name, project())
    assert f"./{name}" in shop.build(name, status=2).stderr
