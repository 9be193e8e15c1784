"""A dataset as a mapping from names to arrays."""

import os
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from libidx import _core
from libidx._array import Array, Policy
from libidx._errors import InvalidArgumentError
from libidx._location import File, Location
from libidx._reports import StepChanges, StepSummary, step_summary
from libidx._types import (
    Damaged,
    Field,
    Geometry,
    Index,
    Missing,
    Path,
    StepChoice,
    StepEntry,
    flipped,
    geometry_of,
    step_entry,
    steps_text,
    xyz,
)


def open(
    path: Path,
    *,
    missing: Missing = "automatic",
    damaged: Damaged = "error",
    rate: float = 0,
    threads: int | None = None,
) -> "Dataset":
    """Opens the dataset whose header is at `path`.

    `missing` is for samples that were never written. "automatic" is "error", but "coarser" for AMR data, and "fill",
    with a warning, for other writers'. `damaged="fill"` salvages what it can, with a warning. `rate` decodes only
    that many bits for each value of data stored with `zfp:rate`. A read uses all cores, unless `threads` is given.
    """
    # Not abspath, which would take a ".." behind a link to another place.
    location = File(os.path.join(os.getcwd(), os.path.expanduser(path)), threads)
    return Dataset(location, Policy(missing, damaged, rate))


class Dataset(Mapping[str, Array]):
    """The fields by their names. An expression such as "mag(velocity)" is a key too.

    It follows a running simulation: each property, and each array that it gives, is as of now.
    """

    def __init__(self, location: Location, policy: Policy, step: StepEntry | None = None) -> None:
        self._location = location
        self._policy = policy
        self._step = step
        # Mistakes show here, and not at the first read.
        policy.choices()
        self._describe()

    def __getitem__(self, name: str) -> Array:
        if not isinstance(name, str):
            raise TypeError(f"a dataset is indexed by the name of a field, as in data[{next(iter(self))!r}][z, y, x]")
        return Array(self._location, self._describe(), name, self._step, self._policy)

    def __iter__(self) -> Iterator[str]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __contains__(self, name: object) -> bool:
        return name in self.fields

    # A mapping's own would compare the arrays, which are new each time.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __dask_tokenize__(self) -> tuple[Any, ...]:
        steps = [self._step] if self._step else self.steps
        # Without a generation, nothing tells that a step is still the same.
        generations = [(step.number, step.generation or uuid.uuid4().hex) for step in steps]
        return "libidx", str(self._location), generations, repr(self._policy)

    def __repr__(self) -> str:
        description = self._describe()
        steps = steps_text(self._step, description.step_count)
        shape, names = list(flipped(description.size)), [field["name"] for field in description.fields()]
        return f"<libidx.Dataset {self._location}: shape {shape}, {steps}, fields {names}>"

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)

    @property
    def fields(self) -> dict[str, Field]:
        return {field["name"]: Field(**field) for field in self._describe().fields()}

    @property
    def steps(self) -> list[StepEntry]:
        """In rising order."""
        return [StepEntry(**step) for step in self._describe().steps()]

    @property
    def step(self) -> StepEntry | None:
        """The step that `at` chose."""
        return self._step

    @property
    def shape(self) -> Index:
        """In the order z, y, x. 2D data has one sample in z."""
        return flipped(self._describe().size)

    @property
    def start(self) -> Index:
        """The dataset's own index of the arrays' first sample, as z, y, x. Only other writers start beyond 0."""
        return flipped(self._describe().start)

    @property
    def geometry(self) -> Geometry:
        return geometry_of(self._describe())

    @property
    def coordinates(self) -> dict[str, NDArray[np.float64]]:
        """For "x", "y" and "z", where the samples lie along that axis: the nodes, or the cells' centres.

        They are the world's, and so fall along a mirrored axis. Only a rotated or sheared grid keeps its own frame.
        """
        description = self._describe()
        return {name: np.frombuffer(description.world_positions(axis)) for axis, name in enumerate("xyz")}

    @property
    def template(self) -> str:
        return self._describe().template

    @property
    def finest_level(self) -> int:
        return len(self.template) - 1

    @property
    def refinement_ratios(self) -> list[Index]:
        """For AMR data, how much finer in x, y and z each refinement level is than the one before."""
        return [(x, y, z) for x, y, z in self._describe().refinement_ratios]

    def at(self, step: StepChoice) -> "Dataset":
        """The dataset with one step chosen for all its arrays: by its number, "first" or "last"."""
        return Dataset(self._location, self._policy, step_entry(self._describe(), step))

    def level(self, level: int) -> tuple[slice, ...]:
        """The key that reads the levels up to `level`, and no others."""
        description = self._describe()
        starts, strides = flipped(description.start), flipped(description.stride(level))
        return tuple(slice(-start % stride, None, stride) for start, stride in zip(starts, strides, strict=True))

    def samples_along(self, start: Sequence[float], end: Sequence[float], most: int = 4096) -> NDArray[np.int64]:
        """The points for `Array.probe` nearest to the line between two positions (x, y, z), as in `coordinates`."""
        description = self._describe()
        plane = description.first_z
        samples = description.samples_along(xyz("the start", start, plane), xyz("the end", end, plane), most)
        return (np.array(samples, np.int64).reshape(-1, 3) - np.array(description.start, np.int64))[:, ::-1]

    def summary(self) -> StepSummary:
        """The state, the attributes and the totals of the chosen step, or of the only one."""
        description = self._describe()
        if self._step is None and description.step_count > 1:
            raise InvalidArgumentError(f"{self._location} has {description.step_count} steps; choose one with .at")
        return self._summary(self._step or step_entry(description, "first"))

    def watch(self, *, existing: bool = False, timeout: float | None = None) -> Iterator[StepChanges]:
        """Gives the changes to the steps from now on, until none has come for `timeout` seconds.

        With `existing`, the steps that are there already come first, as committed.
        """
        return self._changes(self._location.source.watch(not existing), timeout)

    def _changes(self, watcher: _core.Watcher, timeout: float | None) -> Iterator[StepChanges]:
        waiting_since = time.monotonic()
        while True:
            if changes := watcher.poll():
                committed, replaced = ([StepEntry(**step) for step in changes[k]] for k in ("committed", "replaced"))
                yield StepChanges(committed, replaced, changes["dropped"])
                waiting_since = time.monotonic()
            elif timeout is not None and time.monotonic() - waiting_since >= timeout:
                return
            self._location.attend()

    def _summary(self, step: StepEntry) -> StepSummary:
        return step_summary(self._location.source.describe_step(step.number, ""))

    def _describe(self) -> _core.Description:
        return self._location.source.describe()
