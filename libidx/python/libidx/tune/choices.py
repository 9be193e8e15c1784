"""The options that are tuned, and the values that are tried."""

import itertools
import math
import random
import re
from collections import Counter
from collections.abc import Mapping
from typing import TypeAlias

from libidx.tune.records import Configuration, Settings

# These change only how long a commit takes. Whatever changes the values, the guarantees, or who can read a step
# (codec, sync, merge, drop_levels and so on) is the user's decision. So is partitions, unless may_partition.
SPEED_KEYS = (
    "aggregators",
    "bits_per_block",
    "blocks_per_file",
    "memory_limit",
    "partitions",
    "placement",
    "restructure",
    "stripe_count",
    "stripe_size",
    "target_choice",
    "threads",
    "writers_per_target",
)
MOST_COMBINATIONS = 10_000
UNITS = {"": 1, "b": 1} | {
    prefix + suffix: base ** (power + 1)
    for power, prefix in enumerate("kmgt")
    for suffix, base in (("b", 1000), ("ib", 1024))
}

Space: TypeAlias = dict[str, list[str]]


def number_in(value: str) -> float | None:
    """A count or a size in bytes. None for words."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([a-z]*)", value.lower())
    return float(match[1]) * UNITS[match[2]] if match and match[2] in UNITS else None


def same_value(one: str, other: str) -> bool:
    return (number_in(one) or one) == (number_in(other) or other)


def settings_text(settings: Mapping[str, str]) -> str:
    return " ".join(f"{key}={value}" for key, value in settings.items())


def powers_of_two(least: int, most: int, count: int) -> list[int]:
    """At most `count` of them, evenly spread."""
    low, high = (max(1, bound).bit_length() - 1 for bound in (least, most))
    return sorted({2 ** round(low + (high - low) * i / (count - 1)) for i in range(count)})


def may_partition(start: Configuration) -> bool:
    """Whether partitions end as one dataset. Otherwise their number decides whether OpenVisus can read a step."""
    return start.settings.get("merge") != "off" and start.settings.get("index") != "local"


def usual_space(start: Configuration) -> Space:
    """Around what is sensible for the job. At scale it leaves out single writers, which would take hours."""
    ranks = start.job.ranks
    fewest = ranks // 256
    blocks = 2 ** max(0, start.job.levels - int(start.settings["bits_per_block"]))
    files = powers_of_two(min(fewest, blocks), min(4 * ranks, blocks), 5)
    space = {
        "aggregators": ["auto", *map(str, powers_of_two(fewest, ranks, 4))],
        "blocks_per_file": [str(blocks // count) for count in files],
        "partitions": ["auto", *(str(n) for n in powers_of_two(ranks // 4096, min(ranks, 1024), 3) if n > 1)],
        "placement": ["localized", "uniform"],
        "restructure": ["off", "default"],
    }
    if not may_partition(start):
        del space["partitions"]
    return space


def combinations(space: Space) -> list[Settings]:
    """All of them, or a random sample if there are too many to look at."""
    if math.prod(map(len, space.values())) <= MOST_COMBINATIONS:
        rows = list(itertools.product(*space.values()))
    else:
        dice = random.Random(0)
        rows = sorted({tuple(map(dice.choice, space.values())) for _ in range(MOST_COMBINATIONS)})
    return [dict(zip(space, row, strict=True)) for row in rows]


def spread_sample(choices: list[Settings], count: int, seed: int) -> list[Settings]:
    """Some of them, in an order in which each value and each pair of values comes up about equally often."""
    left = random.Random(seed).sample(choices, len(choices))
    used: Counter[tuple[tuple[str, str], ...]] = Counter()
    chosen = []
    for _ in range(min(count, len(choices))):
        # A few hundred are enough to choose from.
        chosen.append(min(left[:300], key=lambda choice: sum(used[pair] for pair in pairs_in(choice))))
        left.remove(chosen[-1])
        used.update(pairs_in(chosen[-1]))
    return chosen


def pairs_in(choice: Settings) -> list[tuple[tuple[str, str], ...]]:
    return list(itertools.combinations_with_replacement(choice.items(), 2))
