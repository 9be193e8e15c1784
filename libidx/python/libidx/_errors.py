"""An exception for each of the library's error codes, and its warning."""

import inspect
import os
import warnings
from collections.abc import Iterable
from enum import Enum
from typing import ClassVar, TypeVar


class Error(Exception):
    """What libidx raises. `code` is the number that the other languages give for it."""

    code: ClassVar[int] = 1

    def __str__(self) -> str:
        # A KeyError would put its message in quotes.
        return Exception.__str__(self)


class InternalError(Error):
    """A fault in libidx or in what it builds on, or a failure in another rank's own code."""

    code = 1


class InvalidArgumentError(Error, ValueError):
    """The call asked for something that makes no sense."""

    code = 2


class NotFoundError(Error, KeyError):
    """There is no such file, dataset, field or step."""

    code = 3


class DatasetNotFoundError(NotFoundError, FileNotFoundError):
    """There is no dataset at the path that was to be opened."""


class AlreadyExistsError(Error, FileExistsError):
    """Going on would overwrite something. `existing` allows that for a dataset, and `overwrite` for a step."""

    code = 4


class UnsupportedError(Error):
    """Valid IDX that libidx does not handle, something past a limit, or a part that was not installed."""

    code = 5


class StorageError(Error, OSError):
    """The file system refused."""

    code = 6


class DamagedError(Error):
    """Stored bytes are cut, missing or wrong. `damaged="fill"` salvages the rest."""

    code = 7


class NeverWrittenError(Error):
    """The samples were never stored. `missing="coarser"` or `missing="fill"` gives something in their place."""

    code = 8


class OfflineError(Error):
    """The step's directory was purged or archived."""

    code = 9


class BusyError(Error):
    """Another writer holds the dataset, or the server is full."""

    code = 10


class StaleError(Error):
    """The step was replaced or removed after it was chosen."""

    code = 11


class UnauthenticatedError(Error):
    """The server refused the token, or ssh the login."""

    code = 12


class UnavailableError(Error, ConnectionError):
    """The server cannot be reached."""

    code = 13


class CancelledError(Error):
    """The connection was closed."""

    code = 14


BY_CODE = {kind.code: kind for kind in Error.__subclasses__()}


def summary(mistake: Exception) -> tuple[int, str]:
    """The code and the one line with which other ranks learn of it."""
    return mistake.code if isinstance(mistake, Error) else InvalidArgumentError.code, " ".join(str(mistake).split())


class DataWarning(UserWarning):
    """Some values are not stored data, a search left something out, or a commit had a harmless mishap."""


def warn(lines: Iterable[str]) -> None:
    """Lays the warnings at the first caller outside this package."""
    for line in lines:
        level, frame = 1, inspect.currentframe()
        while frame is not None and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
            level, frame = level + 1, frame.f_back
        warnings.warn(line, DataWarning, stacklevel=level)


Choice = TypeVar("Choice", bound=Enum)


def choose(choices: type[Choice], argument: str, name: str) -> Choice:
    if name not in choices.__members__:
        raise InvalidArgumentError(f"{argument} cannot be {name!r}; use {', '.join(map(repr, choices.__members__))}")
    return choices[name]
