"""The server and the viewer."""

import statistics

from results import amount, ratio


def transfer(bench):
    cubes = bench.scratch / "cubes"
    side = 256 if bench.quick else 512
    found = bench.measure("server_bench", "read", cubes, side)
    bare = ("a bare gRPC stream", found["bare"])
    yield ratio(f"Read {side}^3 through a server", found["one_rank"], *bare, 1 / 0.5, 1 / 0.8)
    yield ratio("The same, with 3 ranks on the same cores", found["three_ranks"], *bare)


def server(bench):
    cubes = bench.scratch / "cubes"
    side, length = (512, 5) if bench.quick else (1024, 60)
    found = bench.measure("server_bench", "first", cubes, side)
    small, large = found["first_small"], found["first_large"]
    yield ratio(f"First brick of {side}^3 over a slow link", large, f"{side // 4}^3", small, 1.2)
    yield amount("The slowest first brick", 1000 * max(small + large), "ms", 140)
    found = bench.measure("server_bench", "link", cubes, side)
    yield amount("The slowest first brick after a move", 1000 * max(found["move"]), "ms", 220)
    yield amount("The link's idle time", 100 * (1 - min(found["busy_small"] + found["busy_large"])), "%", 15)
    for name, (share,) in bench.measure("server_bench", "zoom", cubes, side).items():
        ranks = name.removeprefix("reads_")
        yield amount(f"Disk reads over a view's blocks, {ranks} {'rank' if ranks == '1' else 'ranks'}", share, "x", 2)
    # It fails by itself on a wrong brick or an error.
    found = bench.measure("server_bench", "crowd", cubes, side, length)
    yield amount(f"32 clients for {length} s: bricks checked", sum(found["bricks"]), "")
    for rank, (peak, allowed) in enumerate(zip(found["memory_mib"], found["allowed_mib"], strict=True)):
        yield amount(f"32 clients for {length} s: memory of rank {rank}", peak, "MiB", round(allowed))


def sharing(bench):
    found = bench.measure("sharing_bench.py", bench.scratch)
    yield amount("An idle rank's share of a core", max(found["idle_percent"]), "%", 3)
    for kind in ("read", "find"):
        yield ratio(f"First brick beside a large {kind}", found[f"beside_{kind}"], "alone", found["alone"])
    yield amount("Bricks built for 8 equal views, over one", found["eight_views"][0] / found["one_view"][0], "x")


def viewer(bench):
    found = bench.measure("viewer_bench", bench.scratch)
    yield ratio("First picture of a slice of 1024^3", found["large"], "128^3", found["small"], 1.5)
    yield amount("The same, by the clock", 1000 * statistics.median(found["large"]), "ms", 250)
    yield amount("The GUI thread's longest work, but VTK's", 1000 * max(found["busy"]), "ms", 50)
