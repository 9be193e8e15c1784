"""Runs the benchmarks one at a time, and prints a table. Start it through ./run bench. Exits 1 if a target is missed."""

import statistics
import subprocess
import sys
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


def main():
    directory = Path(sys.argv[2] if len(sys.argv) > 2 else sys.argv[1])
    programs = Path(sys.argv[1]).parent / "tests" / "bin"
    directory.mkdir(parents=True, exist_ok=True)
    print(f"Medians, with the quartiles, in {directory}\n")
    print(f"{'Measure':<52}{'libidx':<28}{'Baseline':<28}{'Ratio':<8}Target")

    met = []
    for axis, name in ((2, "z"), (0, "x")):
        found = times("mpiexec", "-n", 2, programs / "write_bench", directory, 512, axis, "sync=off")
        met.append(row(f"Write 512^3, 2 ranks cut in {name}, against pwrite", found["libidx"], found["raw"], 2.5))
    found = times(programs / "open_bench", directory)
    met.append(row("Open 65536^3, against 64^3", found["huge"], found["small"], 1.5))
    met.append(row("Open 10,000 steps, against 1", found["long"], found["small"], most_ms=100))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
