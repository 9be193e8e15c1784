"""pip builds the package from a copy of the sources, which is gone by the time that the package is used."""

import os
import shutil
import sys

import pytest
from samples import SOURCE
from support.programs import run

USE = """
import importlib.resources, numpy, xarray, libidx
libidx.write("a.idx", {"f": numpy.ones((3, 4, 5))})
assert importlib.resources.files("libidx").joinpath("py.typed").is_file()
try:
    libidx.connect("absent.json")
except libidx.Error as error:
    print(libidx.__file__, int(xarray.open_dataset("a.idx").f.sum()), error, sep="\\n")
"""


@pytest.fixture
def sources(tmp_path):
    def left_out(folder, names):
        return {"build", ".git", "tests", "viewer", "server"} if folder == str(SOURCE) else {"__pycache__"}

    return shutil.copytree(SOURCE, tmp_path / "sources", ignore=left_out)


def pip_install(sources, target, *defines, status=0):
    # With the flags and the relative paths of the main build, the compiler's cache has every object.
    defines += ("CMAKE_CXX_COMPILER_LAUNCHER=ccache", "IDX_WARNINGS_AS_ERRORS=ON")
    settings = ["-Cbuild-dir=build", *(f"-Ccmake.define.{define}" for define in defines)]
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    environment = os.environ | {"CCACHE_BASEDIR": str(sources), "PYTHONPATH": ""}
    command = [sys.executable, "-m", "pip", "install", *offline, *settings, "--target", target, sources]
    return run(*command, env=environment, status=status, timeout=550)


def test_the_installed_package_stands_alone(sources, tmp_path):
    pip_install(sources, tmp_path / "installed")
    shutil.rmtree(sources)
    site = (tmp_path / "installed").rename(tmp_path / "moved")
    result = run(sys.executable, "-c", USE, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
    file, total, error = result.stdout.splitlines()
    assert (file, total) == (str(site / "libidx/__init__.py"), "60") and "absent.json" in error
    assert {path.name.split("-")[0].split(".")[0] for path in site.iterdir()} == {"libidx", "libidx_client"}


def test_a_missing_library_is_named_with_its_package(sources, tmp_path):
    result = pip_install(sources, tmp_path / "installed", "CMAKE_DISABLE_FIND_PACKAGE_zfp=ON", status=1)
    assert "libzfp-dev" in result.stderr
