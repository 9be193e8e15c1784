"""Steps that store less, and datasets of huge grids and many steps."""

import statistics

from bench import TWO, cost_of
from contest import Contestant, race
from results import amount, ratio
from work import w1

# W1 has unit variance. At 8 bits for each value, no value of it is off by anything near this.
RATE_ERROR = 0.5


def zfp(bench):
    """The bare library codes the same two halves of W1 in memory."""
    directory = bench.scratch / "write"
    with bench.own_team(w1(bench.quick), TWO) as team:
        for codec, tolerance in (("zfp:rate=8", RATE_ERROR), ("zfp:tolerance=1e-2", 1e-2)):

            def run(name, _, codec=codec, tolerance=tolerance):
                contestant = Contestant(team, name, (f"codec={codec}", *bench.settings))
                answer = contestant.write(directory, "sync=off")
                allowed = min(tolerance, answer.get("reported_error", tolerance))
                return answer["seconds"], contestant.restart(directory, allowed)

            times = race(("libidx", "zfp"), bench.turns(3), run)
            for index, verb in enumerate(("Write", "Read")):
                own, bare = ([pair[index] for pair in times[name]] for name in ("libidx", "zfp"))
                yield ratio(f"{verb} W1, {codec}", own, "the zfp library", bare, 1 / 0.8, 1 / 0.95)


def less(bench):
    found = bench.measure("sparse_bench", bench.scratch, 256 if bench.quick else 512, "sync=off", ranks=2)
    words = {"region": "a region", "one_sided_region": "a region on one side"}
    words |= {name: f"under a {name}" for name in ("rule", "quota")}
    words |= {f"drop_{levels}": f"with drop_levels={levels}" for levels in (1, 3, 6)}
    for name, text in words.items():
        share = found[f"{name}_bytes"][0] / found["dense_bytes"][0]
        measure = f"Write {text}, {share:.1%} of the bytes"
        yield ratio(measure, found[name], "the whole step", found["dense"], 0.45 if name == "region" else None)
    found = bench.measure("sparse_bench", bench.scratch, "huge", ranks=2)
    for name in ("write", "verify", "find"):
        yield amount(f"16384^3 AMR step: {name}", 1000 * statistics.median(found[name]), "ms")
    for name, key in (("stored", "write_bytes"), ("writer's memory", "memory")):
        yield amount(f"16384^3 AMR step: {name}", found[key][0] / 2**20, "MiB")


def scale(bench):
    found = bench.measure("open_bench", bench.scratch)
    yield ratio("Open 65536^3", found["huge"], "64^3", found["small"], 1.5)
    yield amount("Open 10,000 steps", 1000 * statistics.median(found["long"]), "ms", 100)
    ranks, count = ("32,24,16", "12,288") if bench.quick else ("128,96,64", "786,432")
    seconds, memory_bytes = cost_of("idx", "plan", "--dims", "4096,3072,2048", "--ranks", ranks)
    yield amount(f"Time to plan {count} ranks", seconds, "s", 60)
    yield amount("Memory to plan them", memory_bytes / 2**20, "MiB", 2048)
