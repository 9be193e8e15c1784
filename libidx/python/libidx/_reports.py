"""What queries, reads and commits give back."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from libidx._types import Index, StepEntry


class SampleState(IntEnum):
    COMPLETE = 0
    COARSER = 1
    """Never written, but a coarser sample covers the place. In AMR data, that is the cell's value."""
    NEVER_WRITTEN = 2
    DAMAGED = 3


@dataclass(frozen=True)
class Totals:
    """Of a whole step. The first three are of the finite values."""

    min: float
    max: float
    sum: float
    nans: int
    infinities: int


@dataclass(frozen=True)
class FieldSummary:
    name: str
    totals: Totals
    """Of the values, or of a vector's magnitude."""
    components: list[Totals]
    estimated: bool
    """True if the totals come from a coarse level, as they do for expressions and other writers' data."""
    error: float
    """The most by which lossy compression changed a value."""
    level_shares: list[float]
    """For each level, the fraction of the grid that is stored on it. Empty if that is not recorded."""
    reduced: bool
    """For AMR data: a resolution dropped some of the cells that were put, so a read needs `missing="coarser"`."""


@dataclass(frozen=True)
class StepSummary:
    step: StepEntry
    state: Literal["online", "offline", "damaged"]
    problem: str
    fields: dict[str, FieldSummary]
    """Those that the step holds."""
    attributes: dict[str, str]
    stored_bytes: int


def step_summary(record: dict[str, Any]) -> StepSummary:
    def field_summary(totals: dict[str, Any], components: list[dict[str, Any]], **rest: Any) -> FieldSummary:
        return FieldSummary(totals=Totals(**totals), components=[Totals(**each) for each in components], **rest)

    fields = {field["name"]: field_summary(**field) for field in record["fields"]}
    return StepSummary(
        **record | {"step": StepEntry(**record["step"]), "state": record["state"].name, "fields": fields}
    )


@dataclass(frozen=True)
class Match:
    step: int
    index: Index
    """Into the field's array, so in the order z, y, x."""
    value: float | int


@dataclass(frozen=True)
class FindResult:
    matches: list[Match]
    truncated: bool
    """There are more matches than the limit."""


@dataclass(frozen=True, eq=False)
class Probe:
    steps: list[StepEntry]
    values: "np.ma.MaskedArray[Any, np.dtype[Any]]"
    """By step, point and component. What is not the dataset's own value is masked."""
    states: NDArray[np.uint8]
    """The SampleState, by step and point."""
    problems: dict[int, str]
    """By step, why not all of its points are complete."""


@dataclass(frozen=True, eq=False)
class Histogram:
    counts: NDArray[np.int64]
    edges: NDArray[np.float64]
    """As numpy's: a bin holds its lower edge, and the last one its upper edge too."""
    below: int
    above: int
    nans: int
    missing: int
    """Never written or damaged. Where a coarser sample covers the place, its value counts instead."""
    stride: Index
    """Between the samples that were counted, in the order z, y, x."""


@dataclass(frozen=True)
class StepChanges:
    committed: list[StepEntry]
    replaced: list[StepEntry]
    dropped: list[int]


@dataclass(frozen=True)
class ReadReport:
    generation: int
    filled_samples: int
    coarser_samples: int
    damaged_samples: int
    stored_bytes: int
    warnings: list[str]


@dataclass(frozen=True)
class CommitReport:
    """The same on every rank."""

    step: int
    published: bool
    """False while an asynchronous commit goes on. `Writer.wait` then gives the rest of the report."""
    generation: int
    sample_bytes: int
    stored_bytes: int
    files: int
    partitions: int
    aggregators: int
    messages: int
    message_bytes: int
    buffer_bytes: int
    seconds: dict[str, float]
    """By phase, of the slowest rank."""
    storage_efficiency: float
    largest_errors: dict[str, float]
    """For each field with a lossy codec, the most by which a value changed."""
    warnings: list[str]


@dataclass(frozen=True)
class VerifyReport:
    damage: list[str]
    """Empty if the dataset is sound."""
    warnings: list[str]
    blocks: int
    stored_bytes: int
