"""Writes of W1 and W2. Each time includes creating and closing, and what was written is read back and compared."""

import statistics
import sys

from bench import CORES, EIGHT, ONE, TWO
from contest import Contestant, race
from results import Row, amount, ratio
from work import w1, w2

RAW = "pwrite"
PHASES = ("plan", "exchange", "encode", "write", "publish")
# A peer to which libidx has no bound gets only so many turns if they take so long.
FEW_TURNS, SLOW_SECONDS = 2, 0.75
TUNED_ADIOS2 = (
    "AggregationType=EveryoneWrites",
    "NumAggregators=1000",
    "StatsLevel=0",
    "MinDeferredSize=0",
    "Profile=Off",
)


def own_contestants(bench, team):
    return {"libidx": Contestant(team, "libidx", bench.settings), RAW: Contestant(team, "raw")}


def parallel_peers(team):
    if not team:
        return {}
    return {
        "HDF5": Contestant(team, "hdf5", ("chunk=rank",)),
        "ADIOS2, tuned": Contestant(team, "adios2", TUNED_ADIOS2),
        "ADIOS2, default": Contestant(team, "adios2"),
    }


def serial_peers(team):
    if not team:
        return {}
    return {
        "OpenVisus": Contestant(team, "openvisus", ("bits=18",)),
        "TensorStore": Contestant(team, "tensorstore", ("chunk=128", f"threads={CORES}")),
    }


def write_in_turns(bench, work, contestants, turns, bounds, sync="off"):
    """The seconds of each contestant. libidx's phases go to standard error."""
    directory = bench.scratch / "write"

    def run(name, _):
        # There is room for a copy, which some peers make.
        answer = contestants[name].write(directory, f"sync={sync}", warm_bytes=2 * work.bytes)
        contestants[name].restart(directory)
        return answer

    def has_enough(name, answers):
        is_slow = all(answer["seconds"] > SLOW_SECONDS for answer in answers[name])
        return name not in ("libidx", *bounds) and len(answers[name]) >= FEW_TURNS and is_slow

    answers = race(contestants, bench.turns(turns), run, has_enough=has_enough)
    if "libidx" in answers:
        phases = (f"{name} {1000 * statistics.median(a[name] for a in answers['libidx']):.0f}" for name in PHASES)
        print("  libidx's phases in ms:", ", ".join(phases), file=sys.stderr)
    return {name: [answer["seconds"] for answer in each] for name, each in answers.items()}


def rows(measure, times, bounds):
    for name, seconds in times.items():
        if name != "libidx":
            yield ratio(measure, times["libidx"], name, seconds, *bounds.get(name, ()))


BEHIND_THE_BEST = {RAW: (3,), "ADIOS2, default": (1,), "HDF5": (None, 1), "ADIOS2, tuned": (None, 1)}


def two_ranks(bench):
    for work, bounds in (
        (w1(bench.quick), {RAW: (2, 1.25), "OpenVisus": (1 / 3,)}),
        (w2(bench.quick), BEHIND_THE_BEST),
    ):
        with bench.own_team(work, TWO) as own, bench.peer_team(work, TWO) as peers, bench.peer_team(work, ONE) as alone:
            contestants = own_contestants(bench, own) | parallel_peers(peers) | serial_peers(alone)
            times = write_in_turns(bench, work, contestants, 7, bounds)
        yield from rows(f"Write {work.name}, 2 ranks", times, bounds)
    work = w1(bench.quick)
    with bench.own_team(work, (2, 1, 1)) as own:
        times = write_in_turns(bench, work, own_contestants(bench, own), 7, {RAW: ()})
    yield from rows("Write W1, 2 ranks cut in x", times, {})


def eight_ranks(bench):
    for work in (w1(bench.quick), w2(bench.quick)):
        with bench.own_team(work, EIGHT) as own, bench.peer_team(work, EIGHT) as peers:
            times = write_in_turns(bench, work, own_contestants(bench, own) | parallel_peers(peers), 5, BEHIND_THE_BEST)
        yield from rows(f"Write {work.name}, 8 ranks", times, BEHIND_THE_BEST)


def with_sync(bench):
    work, bounds = w1(bench.quick), {RAW: (1.2, 1)}
    with bench.own_team(work, TWO) as own, bench.peer_team(work, TWO) as peers:
        times = write_in_turns(bench, work, own_contestants(bench, own) | parallel_peers(peers), 7, bounds, sync="on")
    yield from rows("Write W1 with sync, 2 ranks", times, bounds)


def memory(bench):
    """In new processes that do nothing but write, since a peak never falls."""
    directory = bench.scratch / "write"
    for work in (w1(bench.quick), w2(bench.quick)):
        for ranks, count in ((TWO, 2), (EIGHT, 8)):
            with bench.own_team(work, ranks) as team:
                libidx = own_contestants(bench, team)["libidx"]
                peak = max(libidx.write(directory, "sync=off")["memory"] for _ in range(3))
                libidx.restart(directory)
            yield amount(f"Writer's peak memory, {work.name}, {count} ranks", peak / 2**20, "MiB", 64, 32)


def growth(bench):
    """The larger cube repeats the smaller one. The system calls' own growth shows what is not libidx's."""
    small, large = w1(bench.quick), w1(bench.quick, repeats=2)
    works = {work.size: work for work in (small, large)}
    directory = bench.scratch / "write"

    def run(key, _):
        answer = contestants[key].write(directory, "sync=off", warm_bytes=works[key[1]].bytes * 5 // 4)
        return answer["seconds"], contestants[key].restart(directory)

    with bench.own_team(small, TWO) as few, bench.own_team(large, TWO) as many:
        teams = ((small, few), (large, many))
        contestants = {(name, work.size): c for work, team in teams for name, c in own_contestants(bench, team).items()}
        times = race(contestants, bench.turns(3), run)
    for index, verb in enumerate(("Write", "Restart")):
        for name, subject, bounds in (("libidx", "", (1.25, 1.1)), (RAW, " raw bytes", ())):
            cost = {w.size: [1e9 * pair[index] / w.bytes for pair in times[name, w.size]] for w in (small, large)}
            measure = f"{verb}{subject}, {large.size}^3, for each byte"
            yield Row(measure, cost[large.size], "ns", f"{small.size}^3", cost[small.size], *bounds)
