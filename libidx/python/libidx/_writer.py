"""Writing numpy arrays, from one process or from the ranks of an mpi4py communicator."""

import operator
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, Self, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from libidx import _core
from libidx._collective import Collective, agreeing, as_xyz, ranks_of, with_all_axes
from libidx._errors import InvalidArgumentError, choose, warn
from libidx._options import Options, settings_of
from libidx._reports import CommitReport
from libidx._types import Field, Geometry, Path, StepEntry, field_record, flipped, geometry_record, xyz

if TYPE_CHECKING:
    from mpi4py import MPI

Existing: TypeAlias = Literal["error", "append", "replace"]


class Writer:
    """Writes the steps of one dataset. Collective calls either succeed on all ranks or raise the same error on all."""

    def __init__(
        self,
        path: Path,
        shape: Sequence[int],
        fields: Iterable[Field] = (),
        *,
        comm: "MPI.Comm | None" = None,
        geometry: Geometry | None = None,
        existing: Existing = "error",
        options: Options | None = None,
        config: Path | None = None,
        overrides: Iterable[str] = (),
        refinement_ratios: Iterable[int | Sequence[int]] = (),
        on_commit: Callable[[str, CommitReport], object] | None = None,
    ) -> None:
        """Collective. `shape` is that of the whole grid, (z, y, x) or (y, x).

        `options` has the keys of `option_help`. The TOML file `config` takes precedence over them, and the texts
        "KEY=VALUE" of `overrides` over that. For AMR, `shape` and `geometry` are those of the finest level, and a
        refinement ratio is one number or those for x, y and z. Rank 0 calls `on_commit` for each published step.
        Raises BusyError while another writer has the dataset, and AlreadyExistsError if `existing` does not allow it.
        """
        ranks = ranks_of(comm)
        self._rank, self._is_alone = (ranks.rank, ranks.size == 1) if ranks else (0, True)
        # The native writer keeps them, so that their communicator is freed with it.
        self._ranks = weakref.ref(ranks) if ranks else lambda: None
        self._lock = threading.RLock()
        self._is_busy = False
        with agreeing(ranks) as agree:
            if len(shape) not in (2, 3):
                raise InvalidArgumentError(f"the shape is {tuple(shape)}; give (z, y, x) or (y, x), without components")
            self._axes = len(shape)
            ratios = [[each] * self._axes if isinstance(each, SupportsIndex) else each for each in refinement_ratios]
            native = _core.Writer(
                os.path.expanduser(path),
                as_xyz("the shape", shape, self._axes, 1),
                [field_record(field) for field in fields],
                geometry_record(geometry or Geometry()),
                choose(_core.OnExisting, "existing", existing),
                settings_of(options or {}),
                [xyz("a refinement ratio", list(map(operator.index, each)), 1) for each in ratios],
                os.fspath(config or ""),
                list(overrides),
                on_commit and (lambda dataset, report: on_commit(dataset, CommitReport(**report))),
                ranks,
                agree,
            )
        self._open = [native]
        # A writer's thread may call mpi4py, so it must end before the interpreter does.
        self._drop = weakref.finalize(self, self._open.clear)

    @property
    def steps(self) -> list[StepEntry]:
        """Local. The committed steps, in rising order."""
        with self._turn() as native:
            return [StepEntry(**step) for step in native.steps()]

    @property
    def options(self) -> dict[str, str]:
        """Local. Those in force, with the configuration file and the overrides."""
        with self._turn() as native:
            return native.options()

    def add_field(self, field: Field) -> None:
        """Collective. In the steps that do not hold the field, it reads as never written."""
        with self._agreed_turn() as (native, agree):
            native.add_field(field_record(field), agree)

    def begin_step(
        self,
        number: int,
        *,
        time: float | None = None,
        attributes: Mapping[str, object] | None = None,
        overwrite: bool = False,
        partial: bool = False,
        resolution: Options | None = None,
        field_resolutions: Mapping[str, Options] | None = None,
    ) -> "Step":
        """Collective. Rank 0's time and attributes are stored, the attributes as text.

        `partial` allows the patches to leave gaps. A resolution has the options drop_levels, keep_box, keep_above,
        keep_below and quota, and takes the place of the writer's in this step.
        """
        with self._agreed_turn() as (native, agree):
            step = native.begin_step(
                operator.index(number),
                None if time is None else float(time),
                bool(overwrite),
                {key: str(value) for key, value in (attributes or {}).items()},
                None if resolution is None else settings_of(resolution),
                {field: settings_of(options) for field, options in (field_resolutions or {}).items()},
                bool(partial),
                agree,
            )
        return Step(self, step)

    def remove_steps(self, first: int, last: int, stride: int = 1) -> list[int]:
        """Collective. Removes those of the steps from `first` up to and including `last` that exist, and lists them."""
        with self._agreed_turn() as (native, agree):
            return native.remove_steps(first, last, stride, agree)

    def wait(self) -> list[CommitReport]:
        """Collective. Returns once all steps are published, with the reports of the asynchronous commits."""
        with self._turn() as native:
            return [reported(record) for record in native.wait()]

    def close(self) -> list[CommitReport]:
        """Collective. Waits, and lets go of the dataset, also if it raises. A second close does nothing."""
        if not self._open:
            return []
        with self._turn() as native:
            self._drop()
            return [reported(record) for record in native.close()]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None or self._is_alone:
            self.close()
        else:
            # The other ranks may be anywhere, and a collective call would keep this one from showing its exception.
            self._drop()

    @contextmanager
    def _turn(self) -> Iterator[_core.Writer]:
        """The library's writer is for one call at a time, and the GIL, which it releases, does not see to that."""
        with self._lock:
            if self._is_busy:
                raise InvalidArgumentError("on_commit must not use the writer")
            if not self._open:
                raise InvalidArgumentError("the writer is closed")
            self._is_busy = True
            try:
                yield self._open[0]
            finally:
                self._is_busy = False

    @contextmanager
    def _agreed_turn(self) -> Iterator[tuple[_core.Writer, Callable[[], None]]]:
        with self._turn() as native:
            try:
                with agreeing(self._ranks()) as agree:
                    yield native, agree
            except Exception:
                # All ranks are here. A script that now gives up must not lose the earlier steps.
                native.finish_pending()
                raise


class Step(Collective[_core.Step]):
    """One step being written. As a context it commits at the end, unless an exception on any rank prevents that."""

    def __init__(self, writer: Writer, native: _core.Step) -> None:
        super().__init__(native, writer._rank)
        self._writer = writer
        self.report: CommitReport | None = None
        """That of the commit."""

    def put(
        self, field: str, values: ArrayLike, start: Sequence[int] | None = None, *, refinement: int | None = None
    ) -> None:
        """Local. Hands over a patch whose first sample has the index `start`, any number of times.

        `values` is [z, y, x] or [z, y, x, component], with any strides. It is not copied, unless its bytes are in the
        other order, so leave it unchanged until the commit. For AMR, `start` counts the cells of the level
        `refinement`, by default the finest. A mistake does not raise here but in the commit, on all ranks.
        """
        with self._writer._turn(), self._local_call(field) as native:
            if np.ma.is_masked(values):
                raise InvalidArgumentError("a mask cannot be stored; give values.filled(numpy.nan), or other values")
            array = with_all_axes(np.asarray(values), self._writer._axes)
            array = array.astype(array.dtype.newbyteorder("="), copy=False)
            first = as_xyz("its start", start, self._writer._axes, 0)
            self._borrowed.append(array)
            native.put(field, [first, np.add(first, flipped(array.shape)).tolist()], array, refinement)

    def commit(self) -> CommitReport:
        """Collective. Writes and publishes the step: under the option async, once the arrays may be changed again."""
        with self._writer._turn(), self._collective_call() as native:
            record = native.commit()
        self.report = reported(record)
        return self.report

    _finish = commit


def reported(record: dict[str, Any]) -> CommitReport:
    warn(record["warnings"])
    return CommitReport(**record)


def write(
    path: Path,
    arrays: Mapping[str, ArrayLike],
    *,
    step: int = 0,
    time: float | None = None,
    attributes: Mapping[str, object] | None = None,
    units: Mapping[str, str] | None = None,
    geometry: Geometry | None = None,
    existing: Existing = "error",
    overwrite: bool = False,
    options: Options | None = None,
) -> CommitReport:
    """Writes whole arrays, by their fields' names, as one step. They are [y, x], [z, y, x] or [z, y, x, component].

    `existing="append"` adds the step to a dataset, and `overwrite` then allows replacing a step of that number.
    """
    if not isinstance(arrays, Mapping) or not arrays:
        raise InvalidArgumentError("give the arrays by the names of their fields, as in {'density': array}")
    values = {name: np.asanyarray(array) for name, array in arrays.items()}
    shape = min((array.shape[:3] for array in values.values()), key=len)
    fields = [
        Field(name, array.dtype, array.shape[-1] if array.ndim > len(shape) else 1, (units or {}).get(name, ""))
        for name, array in values.items()
    ]
    with Writer(path, shape, fields, geometry=geometry, existing=existing, options=options) as writer:
        pending = writer.begin_step(step, time=time, attributes=attributes, overwrite=overwrite)
        for name, array in values.items():
            pending.put(name, array)
        report = pending.commit()
        return report if report.published else writer.wait()[-1]
