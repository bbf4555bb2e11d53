"""Where `build` finds a published wheel. Each maker's host is a folder of the loopback mirror."""

import hashlib
import json
import platform
import socket
import sys
import zipfile
from importlib.machinery import EXTENSION_SUFFIXES
from urllib.parse import quote

import pytest

from support.elf import elf
from support.mirror import below, tarball
from support.wheels import wheel
from support.workshop import project, write_files

PYTHON = f"3{sys.version_info.minor}"
TAG = f"cp{PYTHON}-cp{PYTHON}-linux_{platform.machine()}"
NEW_ABI = "_ZN3c105ErrorC1ENS_14SourceLocationENSt7__cxx1112basic_stringIcEE"
OLD_ABI = "_ZN3c105ErrorC1ENS_14SourceLocationESs"
PYG = "data.pyg.org/whl"
FLASH = "github.com/Dao-AILab/flash-attention/releases/download"


def add_torch(shop, abi=NEW_ABI):
    files = {"__init__.py": "", "version.py": "__version__ = '2.4.1'\ncuda = '12.4'\n"}
    files["lib/libc10.so"] = elf("libc10.so", defines=[abi])
    files[f"_C{EXTENSION_SUFFIXES[0]}"] = elf(needs=["libc10.so"], runpath="$ORIGIN/lib")
    write_files(shop.site / "torch", files)


def binary(name, version, code=("sm_75",), tag=TAG, **parts):
    module = name.replace("-", "_")
    files = {f"{module}/__init__.py": f"print('{version}')"}
    files[f"{module}/libkernels.so"] = elf("libkernels.so", gpu_code=code, **parts)
    return wheel(name, version, files, tag=tag)


def put(shop, folder, made):
    return shop.user.mirror.put(f"{folder}/{made[0]}", made[1])


def put_page(shop, page, wheels):
    """The links are relative and percent-encoded, as the makers' are."""
    folder = page.rpartition("/")[0]
    for made in wheels:
        put(shop, f"{folder}/files", (quote(made[0]), made[1]))
    links = "".join(f'<a href="files/{quote(name)}">{name}</a><br>' for name, _ in wheels)
    shop.user.mirror.put(page, links)


def put_source(shop, name, version):
    archive = tarball(below(f"{name}-{version}", project(version, name)), "gz")
    shop.user.mirror.put(f"simple/{name}/{name}-{version}.tar.gz", archive)


def saved(shop, *arguments, status=0):
    """The route, and the version of the wheel that it gave."""
    done = shop.ask(*arguments, "--wheel-dir", "saved", status=status)
    return done["route"], done["product"].rpartition("/")[2].split("-")[1]


def said(shop, *arguments, status=0):
    return " ".join(shop.build(*arguments, status=status).stdout.replace("\\\n", "").split())


def asked(shop, part):
    return [path for path, _ in shop.user.mirror.requests if part in path]


def test_a_makers_page_serves_offline_too(shop):
    add_torch(shop)
    wheels = [binary("torch-scatter", f"{version}+pt24cu124") for version in ("2.1.1", "2.1.2")]
    wheels.append(binary("torch-scatter", "2.1.3+pt24cu124", tag="cp27-cp27m-linux_x86_64"))
    wheels.append(binary("torch-sparse", "3.0+pt24cu124"))
    put_page(shop, f"{PYG}/torch-2.4.0+cu124.html", wheels)
    shop.build("torch-scatter", "--download-only")
    assert len(asked(shop, ".whl")) == 1
    shop.user.mirror.requests.clear()
    assert shop.ask("torch-scatter", "--offline")["route"] == "published"
    assert shop.imported("torch_scatter") == "2.1.2+pt24cu124"
    assert shop.user.mirror.requests == []


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("mmcv-full", "download.openmmlab.com/mmcv/dist/cu124/torch2.4.0/index.html"),
        (
            "pytorch3d",
            "dl.fbaipublicfiles.com/pytorch3d/packaging/wheels/"
            f"py{PYTHON}_cu124_pyt241/download.html",
        ),
        ("detectron2", "dl.fbaipublicfiles.com/detectron2/wheels/cu124/torch2.4/index.html"),
    ],
)
def test_the_address_of_a_makers_page(shop, name, page):
    add_torch(shop)
    put_page(shop, page, [binary(name, "1.0")])
    assert saved(shop, name) == ("published", "1.0")


@pytest.mark.parametrize(("abi", "word"), [(NEW_ABI, "TRUE"), (OLD_ABI, "FALSE")])
def test_the_newest_release_that_has_a_wheel_for_this_torch(shop, abi, word):
    add_torch(shop, abi)
    for version in ("2.7.4", "2.7.4.post1", "2.8.3"):
        put_source(shop, "flash-attn", version)
        for each in ("TRUE", "FALSE"):
            label = f"cu12torch{'2.8' if version == '2.8.3' else '2.4'}cxx11abi{each}"
            put(shop, f"{FLASH}/v{version}", binary("flash-attn", f"{version}+{label}", ["sm_90"]))
    expected = ("published", f"2.7.4.post1+cu12torch2.4cxx11abi{word}")
    assert saved(shop, "flash-attn", "--gpu", "sm_90") == expected
    shop.user.mirror.requests.clear()
    assert saved(shop, "flash-attn", "--gpu", "sm_90", "--offline") == expected
    assert shop.user.mirror.requests == []


def test_an_older_release_names_the_whole_cuda(shop):
    add_torch(shop)
    folder = "github.com/state-spaces/mamba/releases/download/v2.2.2"
    for cuda in ("118", "122"):
        put(shop, folder, binary("mamba-ssm", f"2.2.2+cu{cuda}torch2.4cxx11abiTRUE"))
    assert saved(shop, "mamba-ssm==2.2.2")[1] == "2.2.2+cu122torch2.4cxx11abiTRUE"
    assert asked(shop, "cu118") == []


def test_a_makers_compiled_wheel_comes_before_the_indexs_pure_one(shop):
    add_torch(shop)
    put(shop, "simple/gsplat", wheel("gsplat", "1.5", {"gsplat/__init__.py": ""}))
    assert saved(shop, "gsplat") == ("published", "1.5")
    put(shop, "docs.gsplat.studio/whl/gsplat", binary("gsplat", "1.5+pt24cu124"))
    assert saved(shop, "gsplat") == ("published", "1.5+pt24cu124")


def test_each_wheel_that_does_not_fit_gives_way_and_the_source_is_last(shop):
    add_torch(shop)
    name = "torch-cluster"
    put_source(shop, name, "1.0")
    put(shop, f"simple/{name}", binary(name, "1.1", code=[]))
    wheels = [
        binary(name, "1.2", code=["sm_90"]),
        binary(name, "1.3", needs=["libc10.so"], imports=[OLD_ABI]),
        binary(name, "1.4", needs=["libc10.so", "libcudart.so.7.5"]),
    ]
    put_page(shop, f"{PYG}/torch-2.4.1+cu124.html", wheels)
    write_files(shop.work / "own", {binary(name, "1.5")[0]: "not a zip file"})
    text = said(shop, name, "--find-links", "own", "--wheel-dir", "saved")
    reasons = [
        "1.5-",
        "for the CPU",
        "libcudart.so.7.5",
        "c10::Error",
        "no code that runs",
        "Saved",
    ]
    assert all(reason in text for reason in reasons), text
    places = [text.index(reason) for reason in reasons]
    assert places == sorted(places)
    assert [path.name.split("-")[1] for path in (shop.work / "saved").iterdir()] == ["1.0"]


def test_a_silent_host_costs_seconds_and_is_asked_once(shop):
    add_torch(shop)
    put_source(shop, "torch-cluster", "1.0")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        shop.user.replace_data("wheels", lambda text: text.replace(shop.user.mirror.url, address))
        assert said(shop, "torch-cluster", "--download-only").count("stalled for 5 s") == 1
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_a_third_party_is_only_named(shop):
    add_torch(shop)
    put_source(shop, "nvdiffrast", "1.0")
    folder = "miropsota.github.io/torch_packages_builder/nvdiffrast"
    for label in ("pt2.8.0cu124", "pt2.4.1cu118", "pt2.4.1cpu", "pt2.4.1cu121", "pt2.4.1cu124"):
        put(shop, folder, binary("nvdiffrast", f"1.0+{label}"))
    address = f"{shop.user.mirror.url}/{folder}/"
    command = f"cudamedic build nvdiffrast --find-links {address} --gpu sm_75"
    assert command in said(shop, "nvdiffrast", "--download-only")
    assert asked(shop, "miropsota") == []
    assert saved(shop, "nvdiffrast", "--find-links", address) == ("published", "1.0+pt2.4.1cu124")
    assert len(asked(shop, ".whl")) == 1
    # What it gave once is not taken from the cache unasked.
    assert shop.ask("nvdiffrast", "--offline", "--wheel-dir", "saved")["route"] == "source"


SETTINGS = {
    "PIP_FIND_LINKS": "{url}/none {url}/extra/fused",
    "PIP_EXTRA_INDEX_URL": "{url}/extra/",
    "UV_FIND_LINKS": "{url}/none,{root}/extra/fused",
    "UV_INDEX": "ours={url}/extra",
    "PIP_CONFIG_FILE": "[global]\nextra-index-url =\n  {url}/none\n  {url}/extra\n",
    "UV_CONFIG_FILE": '[[index]]\nurl = "{url}/extra"\n',
}


@pytest.mark.parametrize("variable", SETTINGS)
def test_the_installers_own_settings_add_places(shop, variable):
    value = SETTINGS[variable].format(url=shop.user.mirror.url, root=shop.user.mirror.root)
    if variable.endswith("_FILE"):
        value = str(write_files(shop.user.home, {"settings": value}) / "settings")
    if variable == "UV_CONFIG_FILE":
        # uv is the installer of a Python without pip.
        config = shop.python.parent.parent / "pyvenv.cfg"
        config.write_text(config.read_text().replace("= true", "= false"))
        write_files(shop.python.parent, {"uv": "#!/bin/sh\nexit 1\n"})
    shop.env[variable] = value
    put(shop, "extra/fused", binary("fused", "1.0"))
    assert saved(shop, "fused") == ("published", "1.0")


def test_a_newer_misfit_of_an_extra_index_does_not_hide_the_indexs_wheel(shop):
    shop.env["PIP_EXTRA_INDEX_URL"] = f"{shop.user.mirror.url}/extra"
    put(shop, "extra/fused", binary("fused", "2.0", ["sm_90"]))
    put(shop, "simple/fused", binary("fused", "1.0"))
    assert saved(shop, "fused") == ("published", "1.0")


def test_a_page_is_held_to_its_hashes_and_to_the_web(shop):
    local = write_files(shop.work, dict([binary("fused", "3.0")])) / binary("fused", "3.0")[0]
    wrong, right = (put(shop, "own", binary("fused", version)) for version in ("2.0", "1.0"))
    links = [f"file://{local}", f"{wrong.name}#sha256={'0' * 64}"]
    links.append(f"/own/{right.name}#sha256={hashlib.sha256(right.read_bytes()).hexdigest()}")
    shop.user.mirror.put("own/page.html", "".join(f"<a href='{link}'>x</a>" for link in links))
    text = said(
        shop, "fused", "--find-links", f"{shop.user.mirror.url}/own/page.html", "--wheel-dir", "."
    )
    assert "SHA-256" in text
    assert f"{right.name} from 127.0.0.1" in text


def test_a_folder_of_wheels_may_also_be_the_wheel_dir(shop):
    name, content = binary("fused", "1.0")
    write_files(shop.work / "saved", {name: content})
    assert saved(shop, "fused", "--find-links", "saved", "--offline") == ("published", "1.0")
    assert zipfile.is_zipfile(shop.work / "saved" / name)


def test_no_index_and_from_source_ask_no_maker(shop):
    add_torch(shop)
    put_source(shop, "torch-cluster", "1.0")
    shop.build("torch-cluster", "--from-source", "--download-only")
    assert asked(shop, PYG) == []
    shop.user.mirror.requests.clear()
    shop.env |= {"PIP_NO_INDEX": "1", "PIP_EXTRA_INDEX_URL": f"{shop.user.mirror.url}/extra"}
    assert "no index" in shop.build("torch-cluster", status=1).stderr
    assert shop.user.mirror.requests == []


def test_a_dry_run_names_the_places_and_asks_none(shop):
    add_torch(shop)
    assert "looks at the index and 127.0.0.1" in said(shop, "pyg-lib", "--dry-run")
    assert shop.user.mirror.requests == []


def test_a_folder_without_the_package_is_no_reason_to_put_off_a_refusal(shop):
    shop.env["PIP_FIND_LINKS"] = str(write_files(shop.work / "own", dict([binary("fused", "1.0")])))
    assert "torch, which is not installed" in said(shop, "minkowskiengine", "--dry-run", status=1)


def test_mistakes_are_named(shop):
    assert "--find-links gone" in shop.build("fused", "--find-links", "gone", status=2).stderr
    shop.user.replace_data("wheels", lambda text: text.replace("{cuda}", "{cdua}"))
    error = json.loads(shop.build("fused", "--json", status=2).stdout)["error"]["message"]
    assert "wheels.toml: an address cannot hold {cdua}" in error
