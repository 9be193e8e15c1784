"""Inputs that do not fit the converter's memory. tests/bench has the same at 4 GiB."""

import os
import pty
import re
import shutil
import sys

import h5py
import numpy as np
import pytest
from converting import convert
from support.arrays import assert_same, noise, read
from support.programs import run

SHAPE = (250, 500, 530)
# A process that has been large, as pytest has, hands its peak on to its children.
PEAK_OF = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def peak_bytes(*arguments):
    return int(run(sys.executable, "-c", PEAK_OF, "idx", "convert", *arguments, "--set", "sync=off").stdout)


def save_chunked(path, array):
    with h5py.File(path, "w") as file:
        file.create_dataset("data", data=array, chunks=(30, 60, 70))
        file["z"] = -np.arange(len(array))
        file["z"].make_scale()
        file["data"].dims[0].attach_scale(file["z"])


SAVERS = {
    "c.npy": np.save,
    "fortran.npy": lambda path, array: np.save(path, np.asfortranarray(array)),
    "falling.h5": lambda path, array: save_chunked(path, array[::-1]),
}


@pytest.fixture(scope="module")
def large():
    """253 MiB, in which no two samples are the same."""
    return np.arange(np.prod(SHAPE), dtype="u4").reshape(SHAPE)


@pytest.mark.parametrize("name", SAVERS)
def test_memory_does_not_follow_the_size(dataset, large, name):
    SAVERS[name](name, large[:2, :60, :70].repeat(15, axis=0))
    least = peak_bytes(name, "small.idx")
    SAVERS[name](name, large)
    assert peak_bytes(name, dataset) - least < large.nbytes / 2
    assert np.array_equal(read(dataset), large)
    assert not list(dataset.parent.glob(".*"))
    shutil.rmtree(dataset.parent)


def test_scratch_holds_fields_and_times_for_ranks(dataset):
    """Each rank's share of the two times that have their chunks in common is more than it keeps in memory."""
    array = np.arange(2 * 110 * 400 * 400, dtype="u4").reshape(2, 110, 400, 400)
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("data", data=array, chunks=(2, 16, 100, 100))
    convert("in.h5", dataset, "--axes", "tzyx", ranks=2)
    assert np.array_equal(read(dataset, "--step", 1), array[1])
    shutil.rmtree(dataset.parent)


def test_planes_across_x(dataset):
    array = np.arange(70 * 500 * 510, dtype="u4").reshape(70, 500, 510)
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("data", data=array, chunks=(1, 500, 510))
        file["x"] = -np.arange(70)
    convert("in.h5", dataset, "--axes", "xyz")
    assert np.array_equal(read(dataset), array[::-1].T)
    shutil.rmtree(dataset.parent)


def test_a_chunk_larger_than_a_piece(dataset):
    array = np.arange(130 * 200 * 190, dtype="u4").reshape(130, 200, 190)
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("data", data=array, chunks=array.shape)
    convert("in.h5", dataset, "--axes", "xyz")
    assert np.array_equal(read(dataset), array.T)


@pytest.mark.parametrize("shape", [(1, 2, 300_000), (3, 70_000, 1), (40, 50, 700)])
def test_long_and_short_rows(dataset, shape):
    np.save("in.npy", noise(shape))
    convert("in.npy", dataset, "--set", "bits_per_block=10")
    assert_same(read(dataset), noise(shape))


def test_a_terminal_gets_a_bar(dataset):
    np.save("in.npy", noise((3, 32, 32, 32)))
    screen, terminal = pty.openpty()
    try:
        run("idx", "convert", "in.npy", dataset, "--axes", "tzyx", "--set", "sync=off", stderr=terminal)
        shown = os.read(screen, 1 << 16).decode()
    finally:
        os.close(screen)
        os.close(terminal)
    percents = [int(text) for text in re.findall(r"\] (\d+)%", shown)]
    assert percents == sorted(percents) and percents[0] == 0 and percents[-1] >= 99 and len(percents) > 3
    assert shown.endswith("\r\x1b[K")
