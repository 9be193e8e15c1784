"""How near a suggestion from a quarter of the runs comes to the best of an exhaustive sweep.

Every configuration is measured in two sweeps. The search of `sweep` picks a quarter, and is told only the first sweep's
times of those that it has picked. All choices are scored by the second, so that luck in a measurement never counts
twice. A score is a time over the second sweep's least. That of the first sweep's own best shows what noise alone costs.

It prints a line for each measure: a name and its values. The logs stay in DIRECTORY, and are used again.
"""

import argparse
import random
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from libidx.tune.choices import combinations, settings_text
from libidx.tune.fit import NAMES, relative_error
from libidx.tune.model import held_out_seconds
from libidx.tune.records import read_logs, typical_seconds
from libidx.tune.search import rounds
from libidx.tune.suggest import suggest

STORAGES = ("plain", "slow-open", "slow-share")
RANKS = 4
# The grid has 64 blocks, so a step has 1, 2, 4 or 8 files.
SPACE = {
    "aggregators": ["1", "2", "3", "4"],
    "blocks_per_file": ["64", "32", "16", "8"],
    "partitions": ["1", "2"],
    "restructure": ["off", "expanded"],
}


def sweep(arguments, storage, number):
    """The seconds of each configuration. Each sweep has its own order, so that a slow spell hits others."""
    log = arguments.directory / f"{storage}-{number}.jsonl"
    if not log.exists():
        lines = [f"bits_per_block=15 {settings_text(choice)}\n" for choice in combinations(SPACE)]
        random.Random(number).shuffle(lines)
        choices, pending = arguments.directory / "choices.txt", arguments.directory / "pending.jsonl"
        choices.write_text("".join(lines))
        pending.unlink(missing_ok=True)
        words = ["mpiexec", "-n", str(RANKS), arguments.program, arguments.directory, storage, choices, pending]
        subprocess.run(words, check=True)
        pending.rename(log)
    return typical_seconds(read_logs([log]))


def describe(configuration):
    return settings_text({key: configuration.settings[key] for key in SPACE})


def searched_quarter(seconds, seed):
    """What `sweep` would have measured."""
    start, quarter = next(iter(seconds)), {}
    for choices in rounds(combinations(SPACE), len(seconds) // 4, seed, start, lambda: quarter):
        quarter.update({one: seconds[one] for one in map(start.changed, choices)})
    return quarter


def experiment(storage, first, second, quarters):
    """Prints the scores, and returns the best configuration."""

    def show(name, values):
        print(f"{storage}_{name}", *(f"{value:.4g}" for value in values), flush=True)

    best = min(second, key=second.get)
    score = {one: seconds / second[best] for one, seconds in second.items()}
    scores = defaultdict(list)
    for seed in range(quarters):
        searched = searched_quarter(first, seed)
        drawn = {one: first[one] for one in random.Random(seed).sample(list(first), len(searched))}
        for prefix, quarter in (("", searched), ("random_", drawn)):
            for name, one in (
                ("suggested", suggest(quarter, best, best.job, {}).configuration),
                ("suggested_held_out", suggest(quarter, best, best.job, {}, excluded=quarter).configuration),
                ("best_held_out", min(second.keys() - quarter.keys(), key=second.get)),
                ("best_of_quarter", min(quarter, key=quarter.get)),
            ):
                scores[prefix + name].append(score[one])
    show("best_seconds", [second[best]])
    for name, values in scores.items():
        show(name, values)
    show("exhaustive", [score[min(first, key=first.get)]])
    show("median_and_worst", [statistics.median(score.values()), max(score.values())])
    show("noise", [statistics.median(abs(first[one] / second[one] - 1) for one in first)])
    for kind in NAMES:
        show(f"error_{kind}", [relative_error(1 / held_out_seconds(first, kind), 1 / np.array(list(first.values())))])
    print(f"{storage}: the best is {describe(best)}", file=sys.stderr)
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path, help="the path of tune_bench")
    parser.add_argument("directory", type=Path)
    parser.add_argument("--storage", choices=STORAGES, action="append", help="may be repeated; the default is all")
    parser.add_argument("--quarters", type=int, default=10, help="how many searches, each with its own seed")
    arguments = parser.parse_args()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    best, seconds = {}, {}
    for storage in arguments.storage or STORAGES:
        first, seconds[storage] = (sweep(arguments, storage, number) for number in (1, 2))
        best[storage] = experiment(storage, first, seconds[storage], arguments.quarters)
    # What it costs to take one storage's best choice to another.
    for storage, times in seconds.items():
        for other in sorted(best.keys() - {storage}):
            print(f"{storage}_with_best_of_{other} {times[best[other]] / times[best[storage]]:.4g}")


if __name__ == "__main__":
    main()
