"""What writing a step and reading one on many ranks share: local calls, and then one collective call."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from libidx import _core
from libidx._errors import Error, InternalError, InvalidArgumentError, summary

if TYPE_CHECKING:
    from mpi4py import MPI

    from libidx._mpi import Ranks


def ranks_of(comm: "MPI.Comm | None") -> "Ranks | None":
    if comm is None:
        return None
    # Importing mpi4py starts MPI, so only a caller who has done that gets here.
    from libidx._mpi import Ranks

    return Ranks(comm)


@contextmanager
def agreeing(ranks: "Ranks | None") -> Iterator[Callable[[], None]]:
    """Around a collective call, so that a mistake in one rank's arguments reaches all.

    The native call runs the function that this gives once it has taken its arguments, and before it communicates.
    """
    waiting = [] if ranks is None else [ranks]

    def agree(mistake: Exception | None = None) -> None:
        if waiting:
            waiting.pop().agree(mistake)

    try:
        yield agree
    except Exception as mistake:
        agree(mistake)
        raise


def as_xyz(name: str, values: Sequence[int] | None, axes: int, default: int) -> list[int]:
    """Takes `axes` numbers in numpy's order. Axes that are left out in front get the default."""
    if values is not None and len(values) != axes:
        raise InvalidArgumentError(f"{name} has {len(values)} entries; give one for each of {', '.join('zyx'[-axes:])}")
    return [*map(operator.index, () if values is None else reversed(values)), default, default, default][:3]


def with_all_axes(array: NDArray[Any], axes: int) -> NDArray[Any]:
    """A view with the axes z, y, x and component, of an array that has `axes` of the first three."""
    if array.ndim not in (axes, axes + 1):
        names = ", ".join("zyx"[-axes:])
        raise InvalidArgumentError(f"its array has the shape {array.shape}; give [{names}] or [{names}, component]")
    return np.expand_dims(array, (*range(3 - axes), *([3] if array.ndim == axes else [])))


Native = TypeVar("Native", _core.Step, _core.ParallelRead)


class Collective(Generic[Native]):
    """As a context, it ends with the collective call. An exception inside it then reaches the other ranks too."""

    def __init__(self, native: Native, rank: int) -> None:
        self._native: Native | None = native
        self._rank = rank
        self._borrowed: list[NDArray[Any]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._native is None:
            return
        if error is None:
            self._finish()
            return
        message = f"rank {self._rank} raised {error!r}"
        self._native.fail(InternalError.code, message)
        try:
            self._finish()
        except Error as outcome:
            # It may be another rank's, or that of an earlier asynchronous step.
            if message not in str(outcome):
                error.add_note(f"libidx also reports: {outcome}")

    def _finish(self) -> object:
        raise NotImplementedError

    def _pending(self) -> Native:
        if self._native is None:
            raise InvalidArgumentError(f"this {type(self).__name__} has ended; begin another")
        return self._native

    @contextmanager
    def _local_call(self, field: str) -> Iterator[Native]:
        """Keeps a mistake for the collective call, since the other ranks would miss it here."""
        native = self._pending()
        try:
            yield native
        except Exception as error:
            code, message = summary(error)
            native.fail(code, f"field {field!r} of rank {self._rank}: {message}")

    @contextmanager
    def _collective_call(self) -> Iterator[Native]:
        native, self._native = self._pending(), None
        try:
            yield native
        finally:
            self._borrowed.clear()
