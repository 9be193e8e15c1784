"""Reads of W1. Every contestant opens its dataset anew for each, so its own caches are empty."""

import os
import random
import shutil

from bench import CORES, ONE, TWO
from contest import Contestant, evict, race
from groups.writing import TUNED_ADIOS2
from results import fastest, ratio
from work import w1

RAW = "pread"
# Each read is compared with the layout that suits that read best.
LAYOUTS = {
    **{f"OpenVisus, 2^{bits} blocks": ("openvisus", f"bits={bits}") for bits in (12, 14, 16, 18)},
    "HDF5, contiguous": ("hdf5", "chunk=none"),
    **{f"HDF5, {edge}^3 chunks": ("hdf5", f"chunk={edge}") for edge in (16, 32, 64)},
    "TensorStore, 64^3 chunks": ("tensorstore", "chunk=64", f"threads={CORES}"),
    "TensorStore, 32^3 in shards": ("tensorstore", "chunk=32", "shard=256", f"threads={CORES}"),
}
# OpenVisus cannot read into a given array. With these, the memory that it allocates is as warm as the others'.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 40)}
STATES = ("warm", "cold") if hasattr(os, "posix_fadvise") else ("warm",)


def selection(kind, edge, turn):
    """The first sample, the stride and the count. Slices and boxes lie elsewhere in each turn."""
    dice = random.Random(f"{kind} {turn}")
    first, stride, count = [0] * 3, [1] * 3, [edge] * 3
    if kind == "overview":
        stride, count = [edge // 64] * 3, [64] * 3
    elif kind == "box":
        first, count = [dice.randrange(1, edge - 64, 2) for _ in range(3)], [64] * 3
    elif kind != "whole":
        axis = "xyz".index(kind[0])
        # Odd and even planes lie on different levels, so both come equally often.
        first[axis], count[axis] = dice.randrange(turn % 2, edge, 2), 1
    return first, stride, count


def store(bench, contestants):
    """Has each write its dataset, and returns their directories. The disk is then at rest."""
    directories = {name: bench.directory / "read" / str(number) for number, name in enumerate(contestants)}
    for name, contestant in contestants.items():
        contestant.write(directories[name], "sync=off")
    os.sync()
    return directories


def selection_rows(kind, state, times):
    """Only warm reads have bounds."""
    faster = {"whole": (1 / 3,), "overview": (1 / 2, 1 / 4)}.get(kind, (1 / 3,))
    bounds = {"OpenVisus": faster, "HDF5": (1,) if kind == "whole" else (), "TensorStore": (), RAW: (None, 1.25)}
    if kind not in ("whole", "overview"):
        bounds |= {"HDF5": (None, 1), "TensorStore": (None, 1)}
    measure = f"Read {kind}, {state}"
    for peer, bound in bounds.items():
        if any(name.startswith(peer) for name in times):
            yield ratio(measure, times["libidx"], *fastest(times, peer), *(bound if state == "warm" else ()))
    if state == "warm":
        yield ratio(measure, times["libidx"], "libidx on one thread", times["alone"])


def time_selection(bench, readers, directories, kind, state):
    def run(name, turn):
        directory = directories["libidx" if name == "alone" else name]
        if state == "cold":
            evict(directory)
        return readers[name].read(
            directory, 1 if name == "alone" else CORES, selection(kind, w1(bench.quick).size, turn)
        )

    turns = (5 if kind == "whole" else 16) if state == "warm" else (2 if kind == "whole" else 4)
    return race(readers, bench.turns(turns), run)


def selections(bench):
    work = w1(bench.quick)
    with bench.own_team(work, ONE) as own, bench.peer_team(work, ONE, **KEEP_MEMORY) as peers:
        libidx = Contestant(own, "libidx")
        readers = {RAW: Contestant(own, "raw")}
        readers |= {name: Contestant(peers, peer, tuple(rest)) for name, (peer, *rest) in LAYOUTS.items() if peers}
        with bench.own_team(work, TWO) as pair:
            directories = store(bench, readers | {"libidx": Contestant(pair, "libidx", bench.settings)})
        readers["libidx"] = libidx
        best = {}
        for state in STATES:
            for kind in ("whole", "overview", "x slice", "y slice", "z slice", "box"):
                chosen = {name: reader for name, reader in readers.items() if name != RAW or kind == "whole"}
                if state == "warm":
                    chosen["alone"] = libidx
                times = best[kind] = time_selection(bench, chosen, directories, kind, state)
                yield from selection_rows(kind, state, times)
    shutil.rmtree(bench.directory / "read")


def restart(bench):
    """Each rank reads the half that it wrote, and opening counts. OpenVisus reads each half in a process of its own."""
    work = w1(bench.quick)
    with bench.own_team(work, TWO) as own, bench.peer_team(work, TWO, **KEEP_MEMORY) as peers:
        readers = {"libidx": Contestant(own, "libidx", bench.settings), RAW: Contestant(own, "raw")}
        if peers:
            readers["HDF5, contiguous"] = Contestant(peers, "hdf5", ("chunk=none",))
            readers["HDF5, 64^3 chunks"] = Contestant(peers, "hdf5", ("chunk=64",))
            readers["ADIOS2"] = Contestant(peers, "adios2", TUNED_ADIOS2)
        with bench.peer_team(work, ONE) as alone:
            serial = {name: LAYOUTS[name] for name in LAYOUTS if alone and name.endswith(("16 blocks", "18 blocks"))}
            directories = store(bench, readers | {name: Contestant(alone, p, (s,)) for name, (p, s) in serial.items()})
        readers |= {name: Contestant(peers, "openvisus") for name in serial}

        for state in STATES:

            def run(name, _, state=state):
                if state == "cold":
                    evict(directories[name])
                return readers[name].restart(directories[name])

            times = race(readers, bench.turns(7 if state == "warm" else 2), run)
            for peer, bound in {"OpenVisus": (1 / 3,), "HDF5": (1,), "ADIOS2": (), RAW: (None, 1.25)}.items():
                if peers or peer == RAW:
                    bound = bound if state == "warm" else ()
                    yield ratio(f"Restart on 2 ranks, {state}", times["libidx"], *fastest(times, peer), *bound)
    shutil.rmtree(bench.directory / "read")
