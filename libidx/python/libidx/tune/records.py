"""The log that the option `log` makes: one line of JSON for each commit."""

import json
import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

from libidx.tune.errors import TuneError, say

LOG_VERSION = 1
# These say who hears of a commit, and have no bearing on its time.
TELLING_KEYS = ("log", "after_commit")
# What "auto" stands for in these depends on all other options, so the log has the outcome.
RESOLVED_KEYS = ("bits_per_block", "blocks_per_file")

Triple: TypeAlias = tuple[int, int, int]
Settings: TypeAlias = dict[str, str]


@dataclass(frozen=True)
class Job:
    """What is written, as opposed to how."""

    grid: Triple
    patch: Triple
    ranks: int
    fields: int
    step_bytes: int

    @property
    def levels(self) -> int:
        """How many times the grid is halved to get to one sample."""
        return sum((side - 1).bit_length() for side in self.grid)


@dataclass(frozen=True)
class Configuration:
    """A job, and the options that it is written with."""

    job: Job
    items: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, job: Job, settings: Mapping[str, str]) -> Self:
        return cls(job, tuple(sorted(settings.items())))

    @property
    def settings(self) -> Settings:
        return dict(self.items)

    def changed(self, settings: Mapping[str, str]) -> Self:
        return self.of(self.job, {**self.settings, **settings})


@dataclass(frozen=True)
class Record:
    dataset: str
    began: float
    seconds: float
    configuration: Configuration


def triple(values: Iterable[int]) -> Triple:
    x, y, z = map(int, values)
    return x, y, z


def parse_record(line: bytes) -> Record:
    """Raises ValueError, KeyError or TypeError for a line that is no record."""
    entry = json.loads(line)
    if entry["version"] > LOG_VERSION:
        raise TuneError(f"the log has version {entry['version']}; use the libidx that wrote it")
    counts = (int(entry[key]) for key in ("ranks", "fields", "sample_bytes"))
    job = Job(triple(entry["grid"]), triple(entry["patch"]), *counts)
    settings = {key: str(value) for key, value in dict(entry["options"]).items() if key not in TELLING_KEYS}
    settings |= {key: str(int(entry[key])) for key in RESOLVED_KEYS}
    speed = float(entry["bytes_per_second"])
    if not 0 < speed < math.inf or min(*job.grid, *job.patch, job.ranks, job.fields, job.step_bytes) < 1:
        raise ValueError("a speed or a size is not positive")
    # Under async the total also counts waiting, so the time to tune comes from the speed.
    began = float(entry["time"]) - float(entry["seconds"]["total"])
    return Record(str(entry["dataset"]), began, job.step_bytes / speed, Configuration.of(job, settings))


class Log:
    """Reads a log that may still grow, or not be there yet."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0

    def skip_to_end(self) -> None:
        self._offset = self.path.stat().st_size if self.path.exists() else 0

    def new_records(self) -> list[Record]:
        """Those since the last call. A line that has no end yet is left for the next."""
        if not self.path.exists():
            return []
        if self.path.stat().st_size < self._offset:
            self._offset = 0
        with self.path.open("rb") as file:
            file.seek(self._offset)
            *lines, rest = file.read().split(b"\n")
            self._offset = file.tell() - len(rest)
        records, faulty = [], 0
        for line in filter(bytes.strip, lines):
            try:
                records.append(parse_record(line))
            except (ValueError, KeyError, TypeError, OverflowError):
                faulty += 1
        if faulty:
            say(f"warning: {self.path}: passed over lines that are not records of commits: {faulty}")
        return records


def read_logs(paths: Iterable[Path]) -> list[Record]:
    records = []
    for path in paths:
        found = Log(path).new_records()
        if not found:
            cause = "holds no commits" if path.exists() else "does not exist"
            raise TuneError(f"{path} {cause}; make a log with sweep, or with the writer's option log")
        records += found
    return records


def typical_seconds(records: Iterable[Record]) -> dict[Configuration, float]:
    """One figure for each configuration, so that its repeats never stand on both sides of a cross-validation.

    The first commit with new options also plans, and other users disturb the storage: so this is the lower median.
    """
    times = defaultdict(list)
    for record in records:
        times[record.configuration].append(record.seconds)
    return {configuration: statistics.median_low(seconds) for configuration, seconds in times.items()}
