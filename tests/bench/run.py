"""Runs the benchmarks for ./run bench, one at a time, and prints a table. Exits 1 if a target is missed."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path


def times(*command):
    output = subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout
    return {name: [float(value) for value in values] for name, *values in map(str.split, output.splitlines())}


def milliseconds(seconds):
    low, middle, high = (1000 * value for value in statistics.quantiles(seconds, n=4))
    return f"{middle:.4g} ms ({low:.4g}-{high:.4g})"


def row(measure, seconds, baseline, most_ratio=None, most_ms=None):
    ratio = statistics.median(seconds) / statistics.median(baseline)
    met = ratio <= most_ratio if most_ratio else most_ms is None or 1000 * statistics.median(seconds) < most_ms
    target = f"{most_ratio} x" if most_ratio else f"{most_ms} ms" if most_ms else "-"
    print(
        f"{measure:<52}{milliseconds(seconds):<28}{milliseconds(baseline):<28}{ratio:<8.2f}"
        f"{target}{'' if met else '  MISSED'}",
        flush=True,
    )
    return met


def limit(measure, value, most, unit):
    target = "-" if most is None else f"{most} {unit}"
    met = most is None or value <= most
    print(f"{measure:<52}{f'{value:.3g} {unit}':<64}{target}{'' if met else '  MISSED'}", flush=True)
    return met


def cost_of(*command):
    """The seconds and the peak bytes of one process."""
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.monotonic() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def on_two_ranks(*command):
    return times("mpiexec", "-n", 2, *command)


def write(programs, directory):
    memory = []
    for axis, name in ((2, "z"), (0, "x")):
        found = on_two_ranks(programs / "write_bench", directory, 512, axis, "sync=off")
        yield row(f"Write 512^3, 2 ranks cut in {name}, against pwrite", found["libidx"], found["raw"], 2.5)
        memory.append(found["memory"][0])
    found = on_two_ranks(programs / "write_bench", directory, 512, 2, "sync=off", "template=V" + "210" * 9)
    yield row("The same, cut in z, with PIDX's digit order", found["libidx"], found["raw"])
    yield limit("The writer's peak memory on a rank", max(memory) / 2**20, 64, "MiB")


def scale(programs, directory):
    found = times(programs / "open_bench", directory)
    yield row("Open 65536^3, against 64^3", found["huge"], found["small"], 1.5)
    yield row("Open 10,000 steps, against 1", found["long"], found["small"], most_ms=100)
    seconds, memory_bytes = cost_of("idx", "plan", "--dims", "4096,3072,2048", "--ranks", "128,96,64")
    yield limit("Time to plan 786,432 ranks", seconds, 60, "s")
    yield limit("Memory to plan them", memory_bytes / 2**20, 2048, "MiB")


def less(programs, directory):
    found = on_two_ranks(programs / "sparse_bench", directory, 512, "sync=off")
    for name in ("region", "one_sided_region", "rule", "quota", "drop_1", "drop_3", "drop_6"):
        share = found[f"{name}_bytes"][0] / found["dense_bytes"][0]
        measure = f"Write {name}, {share:.1%} of the bytes"
        yield row(measure, found[name], found["dense"], 0.45 if name == "region" else None)
    found = on_two_ranks(programs / "sparse_bench", directory, "huge")
    for name in ("write", "verify", "find"):
        yield limit(f"16384^3 AMR step: {name}", statistics.median(found[name]), None, "s")
    for name, key in (("stored", "write_bytes"), ("writer's memory", "memory")):
        yield limit(f"16384^3 AMR step: {name}", found[key][0] / 2**20, None, "MiB")


def zfp(programs, directory):
    for codec in ("zfp:rate=8", "zfp:tolerance=1e-3"):
        found = on_two_ranks(programs / "zfp_bench", directory, 256, codec)
        yield row(f"Write {codec}, against bare zfp", found["write"], found["compress"])
        yield row(f"Read {codec}, against bare zfp", found["read"], found["decompress"])


def server(programs, directory):
    cubes = directory / "cubes"
    found = times(programs / "server_bench", "link", cubes, 1024)
    yield row("First brick over a slow link, 1024^3 against 256^3", found["first_large"], found["first_small"], 1.2)
    yield limit("The slowest first brick", 1000 * max(found["first_small"] + found["first_large"]), 140, "ms")
    yield limit("The slowest first brick after a move", 1000 * max(found["move"]), 220, "ms")
    yield limit("The link's idle time", 100 * (1 - min(found["busy_small"] + found["busy_large"])), 15, "%")
    for name, (ratio,) in times(programs / "server_bench", "zoom", cubes, 1024).items():
        yield limit(f"Disk reads over the frustum's blocks, {name.removeprefix('reads_')} ranks", ratio, 2, "x")
    # It fails by itself on a wrong brick or an error.
    found = times(programs / "server_bench", "crowd", cubes, 1024, 60)
    yield limit("32 clients for 60 s: bricks checked", sum(found["bricks"]) / 1000, None, "thousand")
    for rank, (peak, allowed) in enumerate(zip(found["memory_mib"], found["allowed_mib"], strict=True)):
        yield limit(f"32 clients for 60 s: peak memory of rank {rank}", peak, round(allowed), "MiB")
    shutil.rmtree(cubes)


def sharing(_, directory):
    found = times(sys.executable, "-B", Path(__file__).with_name("sharing_bench.py"), directory)
    yield limit("An idle rank's share of a core", max(found["idle_percent"]), 3, "%")
    for kind in ("read", "find"):
        yield row(f"First brick beside a large {kind}, against alone", found[f"beside_{kind}"], found["alone"])
    yield limit(
        "Bricks built for 8 equal views, against one", found["eight_views"][0] / found["one_view"][0], None, "x"
    )


def viewer(programs, directory):
    found = times(programs / "viewer_bench", directory)
    yield row("First picture of a slice, 1024^3 against 128^3", found["large"], found["small"], 1.5)
    yield limit("First picture of a slice, 1024^3", 1000 * statistics.median(found["large"]), 250, "ms")
    yield limit("The GUI thread's longest work, apart from VTK", 1000 * max(found["busy"]), 50, "ms")


def main():
    groups = {group.__name__: group for group in (write, scale, less, zfp, server, sharing, viewer)}
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("directory", type=Path, nargs="?", help="for the files, which take up to 5 GiB")
    parser.add_argument("--only", choices=groups, action="append")
    arguments = parser.parse_intermixed_args()
    directory = arguments.directory or arguments.build / "bench"
    directory.mkdir(parents=True, exist_ok=True)
    print(f"Medians, with the quartiles, in {directory}\n")
    print(f"{'Measure':<52}{'libidx':<28}{'Baseline':<28}{'Ratio':<8}Target")
    met = []
    for name in arguments.only or groups:
        met += groups[name](arguments.build / "tests" / "bin", directory)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
