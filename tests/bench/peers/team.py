"""The peers' counterpart of team_bench. It runs in their environment, and takes the orders that contest.py describes.

Each peer is a module with write(directory, share, settings), and a context manager reader(directory, ranks, threads).
That gives a function of a field's name, slices in the order z, y, x, and an array. It returns the array, filled, or one
of the peer's own making, which lasts as long as the function.
"""

import importlib
import math
import mmap
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from mpi4py import MPI

RANKS = MPI.COMM_WORLD
# Peers print, and the answers must not mix with that.
ANSWERS = os.fdopen(os.dup(1), "w")
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


@dataclass
class Share:
    """A rank's box of each field. Arrays are indexed [z, y, x], and then by component if there are several."""

    ranks: MPI.Comm
    edge: int
    box: tuple
    arrays: dict
    found: dict

    def shape_of(self, name):
        return (self.edge,) * 3 + self.arrays[name].shape[3:]

    def blank(self, name, shape):
        """Room for a read, full of NaNs, so that it cannot pass by doing nothing."""
        if name not in self.found:
            self.found[name] = new_array(self.arrays[name].shape, self.arrays[name].dtype, 0).reshape(-1)
        array = self.found[name][: math.prod(shape)].reshape(shape)
        array[...] = np.nan
        return array


def triple(text):
    return [int(word) for word in reversed(text.split(","))]


def new_array(shape, dtype, values):
    """In memory like team_bench's: it starts on a page, and numpy does not ask for huge pages for it."""
    memory = mmap.mmap(-1, math.prod(shape) * np.dtype(dtype).itemsize, mmap.MAP_PRIVATE)
    array = np.frombuffer(memory, dtype).reshape(shape)
    array[...] = values
    return array


def load(edge, grid, _, *fields):
    edge, grid = int(edge), triple(grid)
    place = np.unravel_index(RANKS.rank, grid)
    box = tuple(slice(edge * int(i) // n, edge * (int(i) + 1) // n) for i, n in zip(place, grid, strict=True))
    arrays = {}
    for name, dtype, components, path in zip(*[iter(fields)] * 4, strict=True):
        shape = (edge,) * 3 + (() if components == "1" else (int(components),))
        source = np.memmap(path, dtype, "r", shape=shape)[box]
        arrays[name] = new_array(source.shape, dtype, source)
    return Share(RANKS, edge, box, arrays, {})


def timed(work):
    RANKS.Barrier()
    start = time.perf_counter()
    result = work()
    RANKS.Barrier()
    return time.perf_counter() - start, result


def sync(directory):
    for path in [*sorted(directory.rglob("*")), directory][RANKS.rank :: RANKS.size]:
        descriptor = os.open(path, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)


def write(peer, directory, share, *words):
    settings = dict(word.split("=") for word in words)
    wants_sync = settings.pop("sync") == "on"

    def work():
        peer.write(directory, share, settings)
        if wants_sync:
            RANKS.Barrier()
            sync(directory)

    return {"seconds": timed(work)[0]}


def largest_error(found, expected):
    # Plane by plane, since a whole array of truth values would take longer to allocate than to fill.
    if found.shape == expected.shape and all(map(np.array_equal, found, expected)):
        return 0.0
    return float(np.nan_to_num(np.abs(found - expected).max(), nan=np.inf)) if found.shape == expected.shape else np.inf


def restart(peer, directory, share, *_):
    blanks = {name: share.blank(name, array.shape) for name, array in share.arrays.items()}

    def work():
        with peer.reader(directory, RANKS, 1) as fetch:
            return fetch, {name: fetch(name, share.box, blank) for name, blank in blanks.items()}

    seconds, (_owner, found) = timed(work)
    error = max(largest_error(found[name], array) for name, array in share.arrays.items())
    return {"seconds": seconds, "error": RANKS.allreduce(error, MPI.MAX)}


def read(peer, directory, share, threads, *lattice):
    slices = tuple(
        slice(first, first + stride * (count - 1) + 1, stride)
        for first, stride, count in zip(*map(triple, lattice), strict=True)
    )
    name, array = next(iter(share.arrays.items()))
    blank = share.blank(name, array[slices].shape)
    with peer.reader(directory, RANKS, int(threads)) as fetch:
        seconds, found = timed(lambda: fetch(name, slices, blank))
    return {"seconds": seconds, "error": largest_error(found, array[slices])}


def next_order():
    line = sys.stdin.readline() if RANKS.rank == 0 else None
    # MPI spins while it waits, which would take the cores from the contestant whose turn it is.
    request = RANKS.Ibarrier()
    while not request.Test():
        time.sleep(0.02)
    return RANKS.bcast(line).rstrip("\n")


def main():
    share = load(*sys.argv[1:])
    answer = {}
    while True:
        if RANKS.rank == 0:
            print(*(word for pair in answer.items() for word in pair), sep="\t", file=ANSWERS, flush=True)
        order = next_order()
        if not order:
            return
        verb, name, directory, *rest = order.split("\t")
        carry_out = {"write": write, "restart": restart, "read": read}[verb]
        answer = carry_out(importlib.import_module(f"with_{name}"), Path(directory), share, *rest)


if __name__ == "__main__":
    try:
        main()
    except BaseException:
        sys.excepthook(*sys.exc_info())
        RANKS.Abort(1)
