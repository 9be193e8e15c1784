"""Reading one step on many ranks, as a restart does."""

import os
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from libidx import _core
from libidx._array import Policy
from libidx._collective import Collective, agreeing, as_xyz, ranks_of, with_all_axes
from libidx._dataset import Dataset, open
from libidx._errors import DatasetNotFoundError, InvalidArgumentError, NotFoundError, warn
from libidx._reports import ReadReport
from libidx._types import Damaged, Missing, Path, StepChoice, StepEntry, flipped, step_entry

if TYPE_CHECKING:
    from mpi4py import MPI


class ParallelReader:
    """Reads a dataset whatever ranks wrote it, each block on one rank. Errors are the same on all ranks."""

    def __init__(self, path: Path, comm: "MPI.Comm | None" = None, *, threads: int = 1) -> None:
        """Collective. Raises DatasetNotFoundError if there is no dataset."""
        ranks = ranks_of(comm)
        self._rank, self._is_alone = (ranks.rank, ranks.size == 1) if ranks else (0, True)
        self._ranks = ranks
        self._lock = threading.Lock()
        try:
            with agreeing(ranks) as agree:
                self._path = os.path.expanduser(path)
                self._native = _core.ParallelReader(self._path, ranks, threads, agree)
        except NotFoundError as error:
            raise DatasetNotFoundError(str(error)) from None
        self._description = self._native.description()

    @property
    def steps(self) -> list[StepEntry]:
        """Local. Those that there were on opening."""
        return [StepEntry(**step) for step in self._description.steps()]

    @cached_property
    def dataset(self) -> Dataset:
        """Local. For all else, such as a step's attributes. Its errors reach this rank alone."""
        return open(self._path, threads=1)

    def begin_read(
        self,
        step: StepChoice,
        *,
        missing: Missing = "automatic",
        damaged: Damaged = "error",
        allow_lossy: bool = False,
        generation: int = 0,
        memory_limit: int | None = None,
    ) -> "ParallelRead":
        """Local, with the same arguments on all ranks. Among several ranks, a mistake raises only in `perform`.

        A restart must get back what was written, so fields that a lossy codec changed need `allow_lossy`. With an
        earlier report's `generation`, the read fails if the step was rewritten since. `memory_limit` is in bytes.
        """
        try:
            # A number that is not there is the read's to refuse, since the ranks may have been given different ones.
            number = step_entry(self._description, step).number if isinstance(step, str) else step.__index__()
            choices = Policy(missing, damaged, 0).choices()
            native = self._native.begin_read(number, *choices, generation, memory_limit, allow_lossy)
        except Exception as mistake:
            if self._is_alone:
                raise
            # It takes the gets, and is never performed.
            native = self._native.begin_read(0, _core.OnMissing.error, _core.OnDamage.error, 0, None, False)
            return ParallelRead(self, native, mistake)
        return ParallelRead(self, native)


class ParallelRead(Collective[_core.ParallelRead]):
    """What one rank wants of a step. As a context it is performed at the end."""

    def __init__(self, reader: ParallelReader, native: _core.ParallelRead, mistake: Exception | None = None) -> None:
        super().__init__(native, reader._rank)
        self._reader = reader
        self._mistake = mistake
        self.report: ReadReport | None = None
        """That of `perform`."""

    def get(
        self, field: str, out: NDArray[Any], start: Sequence[int] | None = None, *, stride: Sequence[int] | None = None
    ) -> None:
        """Local. Asks for the samples from the index `start` on that fill `out`, any number of times.

        `out` has the field's type and its axes, of which 2D data may leave out z, and any strides. It is borrowed
        until `perform`, which fills it. A mistake does not raise here but there, on all ranks.
        """
        with self._local_call(field) as native:
            if not isinstance(out, np.ndarray) or not out.flags.writeable or not out.dtype.isnative:
                raise InvalidArgumentError("out must be a numpy array that can be written, in the machine's byte order")
            description = self._reader._description
            is_vector = description.field(field)["components"] > 1
            axes = 2 if description.size[2] == 1 and out.ndim - is_vector == 2 else 3
            array = with_all_axes(out, axes)
            first = np.add(as_xyz("its start", start, axes, 0), description.start).tolist()
            self._borrowed.append(array)
            native.get(field, [first, as_xyz("its stride", stride, axes, 1), flipped(array.shape)], array)

    def perform(self) -> ReadReport:
        """Collective, also for ranks that want nothing. After an error the arrays may be partly filled."""
        with self._reader._lock, self._collective_call() as native, agreeing(self._reader._ranks) as agree:
            if self._mistake is not None:
                raise self._mistake
            agree()
            self.report = ReadReport(**native.perform())
        warn(self.report.warnings)
        return self.report

    _finish = perform
