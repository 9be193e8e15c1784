"""What describes a dataset."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, SupportsIndex, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from libidx import _core
from libidx._errors import InvalidArgumentError, NotFoundError, choose

Path: TypeAlias = str | os.PathLike[str]
Index: TypeAlias = tuple[int, int, int]
StepChoice: TypeAlias = SupportsIndex | Literal["first", "last"]
Missing: TypeAlias = Literal["automatic", "error", "fill", "coarser"]
Damaged: TypeAlias = Literal["error", "fill"]


@dataclass(frozen=True, init=False)
class Field:
    """A named variable. A sample is `components` values of `dtype`."""

    name: str
    dtype: np.dtype[Any]
    components: int
    units: str

    def __init__(self, name: str, dtype: DTypeLike = "float32", components: int = 1, units: str = "") -> None:
        self.__dict__.update(name=name, dtype=np.dtype(dtype).newbyteorder("="), components=components, units=units)

    @property
    def sample_shape(self) -> tuple[int, ...]:
        """The axis that follows z, y and x in the field's arrays. A scalar has none."""
        return () if self.components == 1 else (self.components,)


@dataclass(frozen=True)
class Geometry:
    """Where the samples lie. All of it is in the order x, y, z, and 2D data may leave z out."""

    origin: Sequence[float] = (0.0, 0.0, 0.0)
    """The first node, or the lower corner of the first cell."""
    spacing: Sequence[float] = (1.0, 1.0, 1.0)
    coordinates: Sequence[ArrayLike | None] = (None, None, None)
    """For a stretched axis, its rising grid lines: one for each node, or one more than there are cells."""
    centring: Literal["node", "cell"] = "node"
    to_world: ArrayLike | None = None
    """For a rotated, mirrored or sheared grid, the map from its frame to the world: three rows of four numbers."""

    @property
    def is_rotated(self) -> bool:
        """Whether `to_world` does more than mirror, scale and shift each axis."""
        return _core.is_rotated(geometry_record(self))


@dataclass(frozen=True)
class StepEntry:
    number: int
    time: float | None
    generation: int
    """Names this writing of the step. Other writers record none, which is 0."""
    merged: bool


Item = TypeVar("Item")


def xyz(name: str, values: Sequence[Item], in_z: Item) -> list[Item]:
    if len(values) not in (2, 3):
        raise InvalidArgumentError(f"{name} has {len(values)} entries; give one each for x, y and z")
    return [*values, in_z][:3]


def flipped(triple: Sequence[int]) -> Index:
    """From the order x, y, z to numpy's, or back."""
    return triple[2], triple[1], triple[0]


def field_record(field: Field) -> dict[str, Any]:
    if not isinstance(field, Field):
        raise TypeError(f"a field is declared as libidx.Field(name, dtype), not as {field!r}")
    return vars(field) | {"dtype": field.dtype.name}


def geometry_record(geometry: Geometry) -> dict[str, Any]:
    def numbers(values: ArrayLike | None) -> list[float]:
        return [] if values is None else np.asarray(values, float).ravel().tolist()

    if geometry.to_world is not None and np.shape(geometry.to_world) != (3, 4):
        raise InvalidArgumentError("to_world must have three rows of four numbers")
    return {
        "origin": xyz("the origin", numbers(geometry.origin), 0.0),
        "spacing": xyz("the spacing", numbers(geometry.spacing), 1.0),
        "coordinates": [numbers(lines) for lines in xyz("the list of coordinates", geometry.coordinates, None)],
        "centring": choose(_core.Centring, "centring", geometry.centring),
        "to_world": numbers(geometry.to_world) or None,
    }


def geometry_of(description: _core.Description) -> Geometry:
    """That of the arrays, which start at 0 even where another writer's box does not."""
    stored = description.geometry()
    origin = np.add(stored["origin"], np.multiply(description.start, stored["spacing"]))
    matrix = stored["to_world"]
    return Geometry(
        tuple(origin.tolist()),
        tuple(stored["spacing"]),
        tuple(tuple(lines) or None for lines in stored["coordinates"]),
        stored["centring"].name,
        matrix and (tuple(matrix[:4]), tuple(matrix[4:8]), tuple(matrix[8:])),
    )


def steps_text(chosen: StepEntry | None, count: int) -> str:
    return f"step {chosen.number}" if chosen else f"{count} step{'' if count == 1 else 's'}"


def step_entry(description: _core.Description, step: StepChoice) -> StepEntry:
    if isinstance(step, SupportsIndex):
        return StepEntry(**description.step(step.__index__()))
    if step not in ("first", "last"):
        raise InvalidArgumentError(f"a step cannot be {step!r}; give its number, 'first' or 'last'")
    if description.step_count == 0:
        raise NotFoundError("the dataset has no steps yet")
    return StepEntry(**description.step_in_place(0 if step == "first" else description.step_count - 1))
