"""Samples what a process holds, and tells growth from noise."""

import contextlib
import math
import os
import statistics
from pathlib import Path

MIB = 1 << 20
SECONDS_APART = 0.5
# What may be added between the two parts of a run that are compared. Readers keep the files of a few steps open, and
# a step has from 8 to about 30. A viewer keeps as many streams, with their threads, as it has ever needed at once.
ALLOWED = {"memory": 24 * MIB, "data files": 64, "other descriptors": 4, "threads": 12}
# With fewer samples than this, caches and pools of threads may still be filling after the first quarter.
WARM = 400
ALLOWED_WHILE_WARMING = ALLOWED | {"memory": 160 * MIB, "other descriptors": 8, "threads": math.inf}


def sample(pid, data):
    """`data` is the folder of the dataset's files."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    links = []
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            links.append(os.readlink(descriptor))
    data_files = sum(link.startswith(str(data)) for link in links)
    return {
        # Pages of programs and libraries come and go with the load on the machine.
        "memory": 1024 * sum(int(status[key].split()[0]) for key in ("RssAnon", "RssShmem", "VmSwap")),
        "data files": data_files,
        "other descriptors": len(links) - data_files,
        "threads": int(status["Threads"]),
    }


def levels(samples):
    """For each measure, its medians in the second quarter of the samples and in the last. Caches fill in the first."""
    quarter = max(1, len(samples) // 4)
    parts = samples[quarter : 2 * quarter] or samples, samples[-quarter:]
    return {key: [statistics.median_low(one[key] for one in part) for part in parts] for key in ALLOWED}


def text_of(key, before, after):
    return f"{key} {before / MIB:.0f} to {after / MIB:.0f} MiB" if key == "memory" else f"{key} {before} to {after}"


def summary(samples):
    return ", ".join(text_of(key, *pair) for key, pair in levels(samples).items())


def grown(samples):
    """By its key, a line for each measure that has grown by more than it may."""
    allowed = ALLOWED if len(samples) >= WARM else ALLOWED_WHILE_WARMING
    return {key: text_of(key, *pair) for key, pair in levels(samples).items() if pair[1] - pair[0] > allowed[key]}
