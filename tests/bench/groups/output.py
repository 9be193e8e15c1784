"""Output behind the computation, and on uneven targets. Both slow the storage through its seam."""

from results import ratio

CASES = {
    "first": "a writer's first step",
    "pending": "while a step is pending",
    "later": "a later step",
    "ghosts": "with ghost cells",
}


def asynchronous(bench):
    found = bench.measure("output_bench", bench.scratch, "async", 160 if bench.quick else 320, bench.turns(5), ranks=2)
    allowed = [1.5 * seconds + 0.01 for seconds in found["memcpy"]]
    for name, case in CASES.items():
        yield ratio(f"Blocked by async=on, {case}", found[name], "1.5 x memcpy + 10 ms", allowed, 1)
    yield ratio("Blocked by async=on, a later step", found["later"], "memcpy", found["memcpy"])
    yield ratio("Blocked by async=on, a later step", found["later"], "until it is published", found["published"])


def targets(bench):
    for axis in "z" if bench.quick else "zx":
        found = bench.measure("output_bench", bench.scratch, "targets", 256, bench.turns(3), "xyz".index(axis), ranks=4)
        for name, case in (("first", "first step"), ("second", "next step")):
            yield ratio(f"One slow target, {axis} slabs, {case}", found[name], "fixed placement", found["fixed"], 0.5)
