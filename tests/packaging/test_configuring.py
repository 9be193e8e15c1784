"""What `cmake -B build` does on a machine that lacks something."""

import json
import os
import re
from pathlib import Path

from support.programs import run

CHECKOUT = Path(__file__).resolve().parents[2]


def configure(folder, *options, status=0):
    prefixes = f"-DCMAKE_PREFIX_PATH={os.environ.get('CONDA_PREFIX', '')}"
    return run("cmake", "-S", CHECKOUT, "-B", folder, "-G", "Ninja", prefixes, *options, status=status)


def without(*packages):
    return [f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON" for package in packages]


def target_names(folder):
    (model,) = (folder / ".cmake/api/v1/reply").glob("codemodel-*.json")
    return {target["name"] for target in json.loads(model.read_text())["configurations"][0]["targets"]}


def test_the_error_names_all_that_is_missing_and_its_advice_works(tmp_path):
    query = tmp_path / ".cmake/api/v1/query/codemodel-v2"
    query.parent.mkdir(parents=True)
    query.touch()
    error = configure(tmp_path, *without("MPI", "HDF5", "gRPC", "Qt6", "VTK"), status=1).stderr
    for line in ("MPI, for IDX_WITH_MPI", "HDF5 1.10.7, for IDX_WITH_HDF5", "Qt6 6.4, for IDX_BUILD_VIEWER"):
        assert line in error

    configure(tmp_path, *re.findall(r"-D\w+=OFF", error))
    targets = target_names(tmp_path)
    assert {"idx", "idx_c", "idx-cli"} <= targets
    assert not {"idx_mpi", "idx-server", "idx-viewer"} & targets


def test_no_option_is_offered_for_what_libidx_itself_needs(tmp_path):
    parts_off = [f"-D{option}=OFF" for option in ("IDX_WITH_MPI", "IDX_BUILD_COMMANDS", "IDX_BUILD_CLIENT")]
    error = configure(tmp_path, *parts_off, *without("zfp"), status=1).stderr
    assert "zfp 1.0, for libidx itself" in error
    assert "apt-get install libzfp-dev\n" in error
    assert "=OFF" not in error


def test_configuring_downloads_nothing():
    folders = [CHECKOUT / name for name in ("libidx", "proto", "server", "viewer", "tests", "packaging")]
    scripts = [path for folder in folders for name in ("CMakeLists.txt", "*.cmake") for path in folder.rglob(name)]
    for script in [CHECKOUT / "CMakeLists.txt", *scripts]:
        assert not re.search(r"FetchContent|ExternalProject|file\(\s*DOWNLOAD", script.read_text()), script
