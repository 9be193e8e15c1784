"""Reads of W1. Every contestant opens its dataset anew for each, so its own caches are empty."""

import functools
import os
import random

from bench import CORES, ONE, TWO
from contest import Contestant, evict, race
from groups.writing import TUNED_ADIOS2
from results import fastest, ratio
from work import w1

RAW = "pread"
ALONE = "libidx on one thread"
FOR_PARTS = {"OpenVisus": (1 / 3,), "HDF5": (None, 1), "TensorStore": (None, 1)}
BOUNDS = {
    "whole": {"OpenVisus": (1 / 3,), "HDF5": (1,), "TensorStore": (), RAW: (None, 1.25)},
    "overview": {"OpenVisus": (1 / 2, 1 / 4), "HDF5": (), "TensorStore": ()},
    **dict.fromkeys(("x slice", "y slice", "z slice", "box"), FOR_PARTS),
}
# Each read is compared with the layout that suits that read best.
LAYOUTS = {
    **{f"OpenVisus, 2^{bits} blocks": ("openvisus", f"bits={bits}") for bits in (12, 14, 15, 16, 18)},
    "HDF5, contiguous": ("hdf5", "chunk=none"),
    **{f"HDF5, {edge}^3 chunks": ("hdf5", f"chunk={edge}") for edge in (32, 64)},
    "TensorStore, 128^3 chunks": ("tensorstore", "chunk=128", f"threads={CORES}"),
    "TensorStore, 32^3 in shards": ("tensorstore", "chunk=32", "shard=256", f"threads={CORES}"),
}
OUTCLASSED = 1.5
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
    directories = {name: bench.scratch / "read" / str(number) for number, name in enumerate(contestants)}
    for name, contestant in contestants.items():
        contestant.write(directories[name], "sync=off")
    os.sync()
    return directories


def in_layouts(team, names):
    return {name: Contestant(team, LAYOUTS[name][0], LAYOUTS[name][1:]) for name in names if team}


def rows(measure, times, bounds, state):
    """Against the best of each peer that took part. Only warm reads have bounds."""
    for peer, bound in bounds.items():
        if any(name.startswith(peer) for name in times):
            yield ratio(measure, times["libidx"], *fastest(times, peer), *(bound if state == "warm" else ()))


def is_outclassed(least_turns, name, times):
    """Whether another layout of the same peer was far faster in every turn. Only the peer's best is reported."""
    if name not in LAYOUTS or len(times[name]) < least_turns:
        return False
    rivals = (times[other] for other in times.keys() & LAYOUTS if LAYOUTS[other][0] == LAYOUTS[name][0])
    return any(
        all(own > OUTCLASSED * other for own, other in zip(times[name], rival, strict=False)) for rival in rivals
    )


def time_selection(bench, readers, directories, kind, state):
    def read(name, turn):
        samples = selection(kind, w1(bench.quick).size, turn)
        return readers[name].read(directories[name], 1 if name == ALONE else CORES, samples)

    def run(name, turn):
        if state == "cold":
            evict(directories[name])
        elif kind != "whole":
            # Otherwise a short read's time would depend on whether the one before it ran the same code.
            read(name, -1 - turn)
        return read(name, turn)

    if state == "cold":
        # The warm reads have touched all memory that the contestants need.
        return race(readers, bench.turns(2 if kind == "whole" else 4), run, warm_up=False)
    turns, least_turns = (5, 2) if kind == "whole" else (16, 4)
    return race(readers, bench.turns(turns), run, has_enough=functools.partial(is_outclassed, least_turns))


def selections(bench):
    work = w1(bench.quick)
    with bench.own_team(work, ONE) as own, bench.peer_team(work, ONE, **KEEP_MEMORY) as peers:
        readers = {RAW: Contestant(own, "raw")} | in_layouts(peers, LAYOUTS)
        with bench.own_team(work, TWO) as pair:
            writer = Contestant(pair, "libidx", bench.settings)
            directories = store(bench, readers | {"libidx": writer, ALONE: writer})
        readers["libidx"] = readers[ALONE] = Contestant(own, "libidx")
        for state in STATES:
            for kind, bounds in BOUNDS.items():
                absent = {RAW if kind != "whole" else None, ALONE if state == "cold" else None}
                chosen = {name: reader for name, reader in readers.items() if name not in absent}
                times = time_selection(bench, chosen, directories, kind, state)
                yield from rows(f"Read {kind}, {state}", times, bounds | {ALONE: ()}, state)


def time_restart(bench, readers, directories, state):
    def run(name, _):
        if state == "cold":
            evict(directories[name])
        return readers[name].restart(directories[name])

    return race(readers, bench.turns(9 if state == "warm" else 2), run, warm_up=state == "warm")


def restart(bench):
    """Each rank reads its half, and opening counts. OpenVisus reads each half in a process of its own."""
    work = w1(bench.quick)
    layouts = ("OpenVisus, 2^16 blocks", "OpenVisus, 2^18 blocks", "HDF5, contiguous", "HDF5, 64^3 chunks")
    bounds = {"OpenVisus": (1 / 3,), "HDF5, contiguous": (1,), "HDF5, 64": (1,), "ADIOS2": (), RAW: (None, 1.25)}
    with bench.own_team(work, TWO) as own, bench.peer_team(work, TWO, **KEEP_MEMORY) as peers:
        readers = {"libidx": Contestant(own, "libidx", bench.settings), RAW: Contestant(own, "raw")}
        if peers:
            readers["ADIOS2, tuned"] = Contestant(peers, "adios2", TUNED_ADIOS2)
        with bench.peer_team(work, ONE) as alone:
            directories = store(bench, readers | in_layouts(alone, layouts))
        readers |= in_layouts(peers, layouts)
        for state in STATES:
            times = time_restart(bench, readers, directories, state)
            yield from rows(f"Restart on 2 ranks, {state}", times, bounds, state)
