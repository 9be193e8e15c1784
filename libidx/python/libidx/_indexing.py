"""Splits one of numpy's keys into the samples to read, and a key that numpy then applies to those."""

import operator
from dataclasses import dataclass
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

GRID_AXES = 3
# Listed indices that are this close mostly share their blocks, so one read fetches them and what lies between.
NEAR = 16


@dataclass(frozen=True)
class Selection:
    ranges: list[list[range]]
    """For z, y and x, the rising indices to read, in parts. At most one axis has several parts."""
    rest: tuple[Any, ...]
    """Takes the result out of those samples, once the parts are joined."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(sum(map(len, parts)) for parts in self.ranges)


def select(key: Any, shape: tuple[int, ...]) -> Selection:
    items = [normalized(item) for item in (key if isinstance(key, tuple) else (key,))]
    given = sum(map(takes_axis, items))
    if sum(item is Ellipsis for item in items) > 1:
        raise IndexError("an index can have only one ellipsis")
    if given > len(shape):
        raise IndexError(f"too many indices: the array has {len(shape)} axes, but {given} were indexed")

    ranges = [[range(size)] for size in shape[:GRID_AXES]]
    rest = []
    axis = lists = 0
    for item in items:
        if item is Ellipsis:
            axis += len(shape) - given
        elif takes_axis(item):
            if axis < GRID_AXES:
                lists += isinstance(item, np.ndarray)
                ranges[axis], item = split(item, axis, shape[axis])
            axis += 1
        rest.append(item)
    if lists > 1:
        raise IndexError("only one of z, y and x can be indexed by a list; for scattered samples, use probe")
    return Selection(ranges, tuple(rest))


def normalized(item: Any) -> Any:
    if item is None or item is Ellipsis or isinstance(item, slice):
        return item
    if isinstance(item, SupportsIndex) and not isinstance(item, bool | np.bool_ | np.ndarray):
        return operator.index(item)
    array = np.asarray(item)
    if array.size == 0 and not isinstance(item, np.ndarray):
        return array.astype(np.intp)
    if array.dtype.kind not in "biu":
        raise IndexError(f"an index must be an integer, a slice, '...', None or a list of integers, not {item!r}")
    if array.dtype.kind == "b" and array.ndim > 1:
        raise IndexError("a mask can cover only one axis; read the samples first, and mask those")
    return array if array.ndim > 0 else array.item()


def takes_axis(item: Any) -> bool:
    return item is not None and item is not Ellipsis and not isinstance(item, bool)


def split(item: int | slice | NDArray[Any], axis: int, size: int) -> tuple[list[range], Any]:
    if isinstance(item, slice):
        wanted = range(size)[item]
        order = slice(None, None, 1 if wanted.step > 0 else -1)
        return [wanted[order]], order
    if isinstance(item, int):
        check_bounds(item, axis, size)
        return [range(item % size, item % size + 1)], 0
    if item.dtype.kind == "b":
        if len(item) != size:
            raise IndexError(f"the mask has {len(item)} entries, but axis {axis} has size {size}")
        item = np.flatnonzero(item)
    if item.size == 0:
        return [range(0)], item
    indices = wrapped(item, axis, size)
    distinct = np.unique(indices)
    groups = np.split(distinct, np.flatnonzero(np.diff(distinct) > NEAR) + 1)
    # The common divisor keeps the samples of a coarse level on that level.
    parts = [range(group[0], group[-1] + 1, np.gcd.reduce(group - group[0]) or 1) for group in groups]
    return parts, np.searchsorted(np.concatenate(parts), indices)


def wrapped(indices: NDArray[np.integer[Any]], axis: int, size: int) -> NDArray[np.int64]:
    """With the negative ones counted from the end."""
    for extreme in (indices.min(initial=0), indices.max(initial=0)):
        check_bounds(int(extreme), axis, size)
    return indices.astype(np.int64) % size


def check_bounds(index: int, axis: int, size: int) -> None:
    if not -size <= index < size:
        raise IndexError(f"index {index} is out of bounds for axis {axis} with size {size}")
