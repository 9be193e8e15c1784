"""Runs the benchmarks for ./run bench, one at a time, and prints a table. Exits 1 if a target is missed."""

import os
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
    print(f"{measure:<52}{f'{value:.3g} {unit}':<64}{most} {unit}{'' if value <= most else '  MISSED'}", flush=True)
    return value <= most


def cost_of(*command):
    """The seconds and the peak bytes of one process."""
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.monotonic() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main():
    directory = Path(sys.argv[2] if len(sys.argv) > 2 else sys.argv[1])
    programs = Path(sys.argv[1]).parent / "tests" / "bin"
    directory.mkdir(parents=True, exist_ok=True)
    print(f"Medians, with the quartiles, in {directory}\n")
    print(f"{'Measure':<52}{'libidx':<28}{'Baseline':<28}{'Ratio':<8}Target")

    met = []
    memory = []
    for axis, name in ((2, "z"), (0, "x")):
        found = times("mpiexec", "-n", 2, programs / "write_bench", directory, 512, axis, "sync=off")
        met.append(row(f"Write 512^3, 2 ranks cut in {name}, against pwrite", found["libidx"], found["raw"], 2.5))
        memory.append(found["memory"][0])
    found = times("mpiexec", "-n", 2, programs / "write_bench", directory, 512, 2, "sync=off", "template=V" + "210" * 9)
    row("The same, cut in z, with PIDX's digit order", found["libidx"], found["raw"])
    found = times(programs / "open_bench", directory)
    met.append(row("Open 65536^3, against 64^3", found["huge"], found["small"], 1.5))
    met.append(row("Open 10,000 steps, against 1", found["long"], found["small"], most_ms=100))
    print()
    met.append(limit("The writer's peak memory on a rank", max(memory) / 2**20, 64, "MiB"))
    seconds, memory_bytes = cost_of("idx", "plan", "--dims", "4096,3072,2048", "--ranks", "128,96,64")
    met.append(limit("Time to plan 786,432 ranks", seconds, 60, "s"))
    met.append(limit("Memory to plan them", memory_bytes / 2**20, 2048, "MiB"))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
