"""`build -e`, and several packages at once."""

import json
import subprocess

import pytest

from support.mirror import Link
from support.workshop import project, write_files

BUILT = "_C.cpython-*.so"


def test_only_built_files_land_in_the_checkout(shop):
    files = project()
    files["setup.py"] = 'open("fused/version.py", "w").write("v = 1")\n' + files["setup.py"]
    source = shop.source(files, "my project")
    before = shop.user.contents(source)
    assert "cudamedic build -e" in " ".join(shop.build(source).stdout.split())
    shop.build("-e", source)
    [built] = source.glob(f"fused/{BUILT}")
    assert set(shop.user.contents(source)) - set(before) == {built, source / "fused/version.py"}
    script = [shop.python, "-Bc", "import fused._C, fused.version"]
    assert subprocess.check_output(script, cwd=source, text=True) == "1.0\n"
    write_files(source, {"fused/__init__.py": "print('edited')\n"})
    assert shop.imported() == "edited"
    assert shop.user.ask("verify", "--no-gpu", "--only", "fused")["checks"][0]["status"] == "passed"

    write_files(source, {"fused/__init__.py": files["fused/__init__.py"]})
    shop.user.run("undo", "--yes")
    assert shop.user.contents(source) == before
    assert shop.imported() == "1.0"


def test_a_failed_import_puts_the_earlier_file_back(shop):
    files = {name.replace("fused/", "src/fused/"): text for name, text in project().items()}
    files["setup.py"] = files["setup.py"].replace("packages=", 'package_dir={"": "src"}, packages=')
    source = shop.source(files)
    shop.build("-e", source)
    assert len(list(source.glob(f"src/fused/{BUILT}"))) == 1
    write_files(source, {"module.c": files["module.c"].replace("PyModule_Create(&module)", "0")})
    before = shop.user.contents(source)
    assert "does not import" in shop.build("-e", source, status=1).stderr
    assert shop.user.contents(source) == before
    assert shop.imported() == "1.0"


def test_nothing_lands_outside_the_checkout(shop):
    outside = shop.source({"__init__.py": ""}, "outside")
    files = project(fused=Link("../outside"))
    del files["fused/__init__.py"]
    shop.build("-e", shop.source(files), status=1)
    assert [path.name for path in outside.iterdir()] == ["__init__.py"]


@pytest.mark.parametrize(
    ("files", "words"),
    [(None, "not a folder"), ({"CMakeLists.txt": "project(a)"}, "only a Python")],
)
def test_what_cannot_be_built_in_place(shop, files, words):
    assert words in shop.build("-e", shop.source(files) if files else "fused", status=2).stderr


def test_several_packages_stop_at_the_first_failure(shop):
    sources = [
        shop.source(project(), "first"),
        shop.source(project(**{"module.c": "#error\n"}), "second"),
        shop.source(project("3.0"), "third"),
    ]
    done = json.loads(shop.build("--json", *sources, status=1).stdout)
    assert [(build["target"], build["route"], build["installed"]) for build in done["builds"]] == [
        (str(sources[0]), "source", True),
        (str(sources[1]), "source", False),
        (str(sources[2]), None, False),
    ]
    assert "second was not installed" in done["error"]["message"]
    assert shop.imported() == "1.0"
