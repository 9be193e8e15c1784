"""Where a dataset lives. A location can be pickled, and opens the dataset again in the process that gets it."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from libidx import _core
from libidx._errors import DatasetNotFoundError, NotFoundError


class Location(Protocol):
    """Its text names the dataset, and is the same in every process."""

    @property
    def source(self) -> _core.Source: ...

    def attend(self) -> None:
        """Does what must not be left undone during a long wait."""


@dataclass
class File:
    path: str
    threads: int | None

    @cached_property
    def source(self) -> _core.Source:
        try:
            return _core.open(self.path, usable_cores() if self.threads is None else self.threads)
        except NotFoundError as error:
            raise DatasetNotFoundError(str(error)) from None

    def attend(self) -> None:
        pass

    def __str__(self) -> str:
        return self.path

    def __reduce__(self) -> tuple[Any, ...]:
        return File, (self.path, self.threads)


def usable_cores() -> int:
    """A batch job may have only a few of its node's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
