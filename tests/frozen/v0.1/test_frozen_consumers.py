"""A program in each language, built against the installed library. Each checks the answers to its own calls.

Each also writes the same dataset: the steps 10 and 20 of the corners of `ramp` and `wind`, on a stretched, mirrored
grid of cells.
"""

import os
import sys

import numpy as np
import pytest
from formulas import HERE, ramp, wind
from support.programs import run
from support.server import Server

import libidx


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("consumers")
    run("cmake", "--install", os.environ["IDX_BUILD_DIR"], "--prefix", folder / "tree")
    run("cmake", "-S", HERE / "consumers", "-B", folder, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={folder / 'tree'}")
    run("cmake", "--build", folder, timeout=400)
    return folder


@pytest.mark.parametrize("language", ["c", "cxx", "fortran", "python"])
def test_the_program_still_works(language, request, tmp_path):
    if language == "python":
        command = [sys.executable, "-B", "-m", "mpi4py", HERE / "consumers/consumer.py"]
    else:
        command = [request.getfixturevalue("built") / f"{language}_consumer"]
    (tmp_path / "options.toml").write_text('codec = "lz4"\n')
    with Server(tmp_path, tmp_path):
        run(*command, ranks=2, cwd=tmp_path)

    data = libidx.open(tmp_path / f"{language}.idx")
    assert [(step.number, step.time) for step in data.steps] == [(10, 2.5), (20, 5)]
    for step in (10, 20):
        np.testing.assert_array_equal(data["heat"].at(step)[:], ramp(step)[:4, :4, :6], strict=True)
        np.testing.assert_array_equal(data["wind"].at(step)[:], wind(step)[:4, :4, :6], strict=True)
    lines = np.arange(7) ** 2
    np.testing.assert_array_equal(data.coordinates["x"], 5 - (lines[:-1] + lines[1:]) / 2)
    np.testing.assert_array_equal(data.coordinates["z"], [4, 8, 12, 16])
