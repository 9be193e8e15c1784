"""The engine "libidx" of xarray.open_dataset."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray
from xarray.backends import BackendArray, BackendEntrypoint
from xarray.core import indexing

from libidx._array import Array
from libidx._dataset import Dataset, open
from libidx._errors import InvalidArgumentError
from libidx._types import Damaged, Missing, StepEntry


class Backend(BackendEntrypoint):
    description = "Open IDX datasets lazily, from files or from an idx-server"

    def guess_can_open(self, filename_or_obj: Any) -> bool:
        if isinstance(filename_or_obj, str | os.PathLike):
            return os.fsdecode(filename_or_obj).lower().endswith(".idx")
        return isinstance(filename_or_obj, Dataset)

    def open_dataset(
        self,
        filename_or_obj: Any,
        *,
        drop_variables: str | Iterable[str] | None = None,
        decode_times: Any = True,
        expressions: dict[str, str] | None = None,
        missing: Missing = "automatic",
        damaged: Damaged = "error",
        threads: int | None = None,
    ) -> xarray.Dataset:
        """Takes a path, or a libidx.Dataset. `expressions` adds variables, by their names."""
        if not isinstance(filename_or_obj, Dataset):
            data = open(filename_or_obj, missing=missing, damaged=damaged, threads=threads)
        elif (missing, damaged, threads) == ("automatic", "error", None):
            data = filename_or_obj
        else:
            raise InvalidArgumentError("this dataset is open already; give missing, damaged and threads to its open")

        steps = [data.step] if data.step else data.steps
        coordinates = coordinates_of(data, steps)
        variables: dict[str, xarray.Variable] = {}
        for name, text in ({field: field for field in data} | (expressions or {})).items():
            # A field may well be called x or time.
            while name in coordinates or name in variables:
                name += "_field"
            variables[name] = variable_of(name, data[text], steps)

        geometry = data.geometry
        attributes: dict[str, Any] = {"centring": geometry.centring}
        if geometry.to_world is not None and geometry.is_rotated:
            attributes["to_world"] = np.ravel(geometry.to_world)
        dropped = [drop_variables] if isinstance(drop_variables, str) else list(drop_variables or ())
        # Only the times are encoded. A field in seconds must not become a duration.
        decoded = xarray.decode_cf(
            xarray.Dataset(coords=coordinates), decode_times=decode_times, decode_timedelta=False
        )
        return xarray.Dataset(variables, decoded.coords, attributes).drop_vars(dropped, errors="ignore")


def coordinates_of(data: Dataset, steps: Sequence[StepEntry]) -> dict[str, Any]:
    numbers = np.array([step.number for step in steps], np.int64)
    if any(step.time is not None for step in steps):
        times = np.array([step.time for step in steps], float)
        time: tuple[Any, ...] = ("time", times, {"axis": "T", **time_attributes(data, steps)})
    else:
        time = ("time", numbers, {"axis": "T", "long_name": "step"})
    axes = {name: (name, positions, {"axis": name.upper()}) for name, positions in data.coordinates.items()}
    return {"time": time, "step": ("time", numbers), **axes}


def time_attributes(data: Dataset, steps: Sequence[StepEntry]) -> dict[str, str]:
    """What `idx convert` has kept of a file's calendar. Steps from files with different ones get none."""
    names = {"time_units": "units", "calendar": "calendar"}
    found: dict[str, str] = {}
    # Other writers' steps have no attributes, and summing one up would read samples.
    for step in (step for step in steps if step.generation != 0):
        summary = data._summary(step)
        if summary.state != "online":
            continue
        stated = {name: summary.attributes[key] for key, name in names.items() if key in summary.attributes}
        if not stated or found not in ({}, stated):
            return {}
        found = stated
    return found


def variable_of(name: str, array: Array, steps: Sequence[StepEntry]) -> xarray.Variable:
    dimensions = ("time", "z", "y", "x", f"{name}_component")[: array.ndim + 1]
    return xarray.Variable(
        dimensions,
        indexing.LazilyIndexedArray(AllSteps(array, steps)),
        attrs={"units": array.field.units} if array.field.units else {},
        encoding={"preferred_chunks": dict(zip(dimensions, (1, *array.chunks), strict=True))},
    )


class AllSteps(BackendArray):
    def __init__(self, array: Array, steps: Sequence[StepEntry]) -> None:
        self._array = array
        self._steps = steps
        self.shape = (len(steps), *array.shape)
        self.dtype = array.dtype

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER_1VECTOR, self._read)

    def _read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        # In numpy, an integer beside a list can move the list's axis to the front. Slices keep the axes in order.
        is_integer = [isinstance(item, int | np.integer) for item in key]
        when, *where = (slice(at, at + 1 or None) if drop else at for at, drop in zip(key, is_integer, strict=True))
        places = np.arange(len(self._steps))[when]
        result: NDArray[Any]
        if len(places) == 1:
            result = self._array._in_step(self._steps[places[0]])[*where][None]
        else:
            shape = np.broadcast_to(False, self._array.shape)[*where].shape
            result = np.empty((len(places), *shape), self.dtype)
            for values, place in zip(result, places, strict=True):
                values[...] = self._array._in_step(self._steps[place])[*where]
        return np.squeeze(result, tuple(np.flatnonzero(is_integer).tolist()))
