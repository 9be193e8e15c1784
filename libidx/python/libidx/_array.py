"""A field as an array that is read when it is indexed."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from libidx import _core
from libidx._errors import InvalidArgumentError, NeverWrittenError, NotFoundError, StaleError, choose, warn
from libidx._indexing import GRID_AXES, Selection, select, wrapped
from libidx._location import Location
from libidx._reports import FieldSummary, FindResult, Histogram, Match, Probe, SampleState, step_summary
from libidx._types import Damaged, Field, Missing, StepChoice, StepEntry, flipped, step_entry, steps_text

# A box of 2^6 blocks needs few blocks from coarser levels, which its neighbours read too. dask's tasks are worth
# their overhead from about 2^21 samples.
CHUNK_BLOCK_DIGITS = 6
LEAST_CHUNK_DIGITS = 21


@dataclass(frozen=True)
class Policy:
    missing: Missing
    damaged: Damaged
    rate: float

    def choices(self) -> tuple[_core.OnMissing, _core.OnDamage]:
        return choose(_core.OnMissing, "missing", self.missing), choose(_core.OnDamage, "damaged", self.damaged)


class Array:
    """A field or an expression, with the axes z, y, x and, for a vector, component. `Dataset[name]` gives one.

    Indexing reads the samples that the key names, and gives a numpy array. All reads see one writing of the step.
    """

    def __init__(
        self, location: Location, description: _core.Description, name: str, step: StepEntry | None, policy: Policy
    ) -> None:
        self._location = location
        self._name = name
        self._policy = policy
        self._start = flipped(description.start)
        self._is_amr = bool(description.refinement_ratios)
        self._step_count = description.step_count
        self._step = step_entry(description, "first") if step is None and description.step_count == 1 else step
        self._generation = self._step.generation if self._step else 0

        self.field = Field(**description.field(name))
        self.shape: tuple[int, ...] = (*flipped(description.size), *self.field.sample_shape)
        digits = max(LEAST_CHUNK_DIGITS, description.bits_per_block + CHUNK_BLOCK_DIGITS)
        chunk = flipped(description.stride(max(0, len(description.template) - 1 - digits)))
        self.chunks: tuple[int, ...] = (*map(min, chunk, self.shape), *self.field.sample_shape)
        """The shape of the pieces in which the array is read with little waste. dask takes multiples of it."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.field.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def step(self) -> StepEntry | None:
        """The step that `at` chose, or else the dataset's only one."""
        return self._step

    def at(self, step: StepChoice) -> "Array":
        """The field in a step as that is now: by its number, "first" or "last"."""
        description = self._location.source.describe()
        return Array(self._location, description, self._name, step_entry(description, step), self._policy)

    def __getitem__(self, key: Any) -> Any:
        selection = select(key, self.shape)
        return picked(self._read(selection, self._policy, with_states=False), selection)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise InvalidArgumentError("the samples are in files, so there is no array of them without a copy")
        return np.asarray(self[...], dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return (self[z] for z in range(len(self)))

    def __dask_tokenize__(self) -> tuple[Any, ...]:
        step = self._chosen_step().number
        return "libidx", str(self._location), self._name, step, self._known_generation(), repr(self._policy)

    def __getstate__(self) -> dict[str, Any]:
        # The copies in other processes must agree on the generation.
        return vars(self) | {"_generation": self._known_generation() if self._step else 0}

    def __repr__(self) -> str:
        steps = steps_text(self._step, self._step_count)
        return f"<libidx.Array {self._name!r} of {self._location}: {self.dtype}{list(self.shape)}, {steps}>"

    def states(self, key: Any = ...) -> Any:
        """The SampleState of each sample of `key`, which has no component."""
        selection = select(key, self.shape[:GRID_AXES])
        return picked(self._read(selection, Policy("coarser", "fill", self._policy.rate), with_states=True), selection)

    def summary(self) -> FieldSummary:
        """The step's totals, which libidx stores beside the samples."""
        summary = step_summary(self._location.source.describe_step(self._chosen_step().number, self._name))
        for field in summary.fields.values():
            return field
        raise NeverWrittenError(summary.problem or f"step {summary.step.number} does not hold {self._name!r}")

    def find(
        self,
        kind: Literal["max", "min", "nan", "above", "below"],
        threshold: float | None = None,
        *,
        component: int | None = None,
        limit: int = 1000,
    ) -> FindResult:
        """Searches the chosen step, or else all. "max" and "min" give a match for each step, the most extreme first.

        A vector counts as its magnitude, unless `component` names one.
        """
        wanted = choose(_core.FindKind, "the kind of search", kind)
        if (threshold is not None) != (kind in ("above", "below")):
            raise InvalidArgumentError("'above' and 'below' need a threshold, and the other searches take none")
        step = self._step.number if self._step else None
        found = self._location.source.find(self._name, wanted, threshold or 0, step, component, limit)
        warn(found["warnings"])
        z0, y0, x0 = self._start
        matches = [Match(number, (z - z0, y - y0, x - x0), value) for number, (x, y, z), value in found["matches"]]
        return FindResult(matches, found["truncated"])

    def probe(self, points: ArrayLike, steps: Sequence[int] | None = None) -> Probe:
        """The values at one (z, y, x), or at a list of them: in `steps`, or else the chosen step, or else all."""
        indices = np.asarray(points)
        if indices.shape[-1:] != (GRID_AXES,) or indices.dtype.kind not in "iu":
            raise InvalidArgumentError("a point must be three integers, in the order z, y, x")
        if steps is None:
            steps = [self._step.number] if self._step else []
        elif len(steps) == 0:
            raise InvalidArgumentError("the list of steps is empty")
        z, y, x = (wrapped(indices[..., a], a, self.shape[a]).ravel() + self._start[a] for a in range(GRID_AXES))
        probed = self._location.source.probe(self._name, list(steps), np.stack([x, y, z], axis=1).tolist())

        shape = (len(probed), *indices.shape[:-1])
        states = np.frombuffer(bytearray().join(step["states"] for step in probed), np.uint8).reshape(shape)
        values = np.frombuffer(bytearray().join(step["data"] for step in probed), self.dtype)
        takes_coarser = self._policy.missing == "coarser" or (self._policy.missing == "automatic" and self._is_amr)
        mask = np.repeat(
            states > (SampleState.COARSER if takes_coarser else SampleState.COMPLETE), self.field.components
        )
        return Probe(
            [StepEntry(**step["step"]) for step in probed],
            np.ma.masked_array(values, mask).reshape(*shape, *self.field.sample_shape),
            states,
            {step["step"]["number"]: step["problem"] for step in probed if step["problem"]},
        )

    def histogram(
        self,
        bins: int = 256,
        range: tuple[float, float] | None = None,
        *,
        component: int | None = None,
        logarithmic: bool = False,
        box: tuple[slice, ...] = (),
        most_samples: int | None = None,
    ) -> Histogram:
        """Counts the samples of `box`, where they are stored: all, or the finest level with at most `most_samples`.

        The bins span the step's finite values, unless `range` is given. A vector counts as its magnitude, unless
        `component` names one.
        """
        selection = select(box, self.shape[:GRID_AXES])
        sides = [parts[0] for parts in selection.ranges]
        if any(len(parts) > 1 or parts[0].step != 1 for parts in selection.ranges):
            raise InvalidArgumentError("the box must be slices without a step; for a coarser level, give most_samples")
        first, _, count = self._lattice(sides)
        corners = [first, np.add(first, count).tolist()]
        step, generation, most = self._chosen_step().number, self._generation, most_samples or 0
        source = self._location.source
        result = source.histogram(self._name, step, generation, component, bins, range, logarithmic, corners, most)
        counts, edges = np.array(result.pop("counts"), np.int64), np.array(result.pop("edges"))
        return Histogram(counts, edges, stride=flipped(result.pop("stride")), **result)

    def _in_step(self, step: StepEntry) -> Self:
        """As `at`, for a step of the same description, and so without asking the source."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _step=step, _generation=step.generation)
        return other

    def _chosen_step(self) -> StepEntry:
        if self._step is not None:
            return self._step
        if self._step_count == 0:
            raise NotFoundError(f"{self._location} has no steps yet")
        raise InvalidArgumentError(
            f"{self._location} has {self._step_count} steps; choose one with .at(NUMBER), .at('first') or .at('last')"
        )

    def _known_generation(self) -> int:
        """Another writer's step has none until it is read."""
        if self._generation == 0:
            self._read_part([range(1)] * GRID_AXES, Policy("fill", "fill", 0), with_states=True)
        return self._generation

    def _lattice(self, ranges: Sequence[range]) -> list[Sequence[int]]:
        return [
            flipped([start + indices.start for start, indices in zip(self._start, ranges, strict=True)]),
            flipped([indices.step if len(indices) > 1 else 1 for indices in ranges]),
            flipped([len(indices) for indices in ranges]),
        ]

    def _read(self, selection: Selection, policy: Policy, with_states: bool) -> NDArray[Any]:
        if 0 in selection.shape:
            shape = selection.shape if with_states else (*selection.shape, *self.field.sample_shape)
            return np.empty(shape, np.uint8 if with_states else self.dtype)
        parts = [self._read_part(ranges, policy, with_states) for ranges in itertools.product(*selection.ranges)]
        if len(parts) == 1:
            return parts[0]
        return np.concatenate(parts, axis=[len(ranges) for ranges in selection.ranges].index(len(parts)))

    def _read_part(self, ranges: Sequence[range], policy: Policy, with_states: bool) -> NDArray[Any]:
        """The samples or, with no warning about them, their states."""
        step = self._chosen_step().number
        shape = tuple(map(len, ranges))
        values = np.empty((*shape, self.field.components), self.dtype)
        request = (self._name, step, self._generation, self._lattice(ranges), *policy.choices(), policy.rate)
        try:
            result = self._location.source.read(*request, with_states, values)
        except StaleError:
            raise StaleError(
                f"step {step} of {self._location} was replaced or removed after it was chosen; choose it again with "
                f".at({step})"
            ) from None
        self._generation = result["report"]["generation"]
        if with_states:
            return np.frombuffer(result["states"] or bytearray(math.prod(shape)), np.uint8).reshape(shape)
        warn(result["report"]["warnings"])
        return values.reshape(*shape, *self.field.sample_shape)


def picked(samples: NDArray[Any], selection: Selection) -> Any:
    result = samples[selection.rest]
    # A view of one component would keep the others in memory.
    is_part = isinstance(result, np.ndarray) and result.size < samples.size and np.may_share_memory(result, samples)
    return result.copy() if is_part else result
