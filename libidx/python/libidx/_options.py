"""A writer's options, from Python's values to the texts that the library takes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from libidx import _core
from libidx._types import Path

Value: TypeAlias = Path | float | bool
Options: TypeAlias = Mapping[str, Value | Sequence[Value | Sequence[Value]]]


@dataclass(frozen=True)
class OptionHelp:
    key: str
    values: str
    meaning: str
    reread: bool
    """Whether a change in the configuration file takes effect at a running writer's next step."""


def option_help() -> list[OptionHelp]:
    """Every option that a writer takes."""
    return [OptionHelp(**help) for help in _core.option_help()]


def configured_options(
    path: Path = "", options: Options | None = None, *, config: Path | None = None, overrides: Iterable[str] = ()
) -> dict[str, str]:
    """The options with which a Writer would start. Without a path, only the general keys of the file count."""
    return _core.configured_options(
        os.path.expanduser(path), settings_of(options or {}), os.fspath(config or ""), list(overrides)
    )


def settings_of(options: Options) -> list[tuple[str, str]]:
    """The keep_ options add up, so a list sets one of them several times. Any other list is one value."""
    settings = []
    for key, value in options.items():
        values = value if key.startswith("keep_") and isinstance(value, list) else [value]
        settings += [(key, text_of(each)) for each in values]
    return settings


def text_of(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "on" if value else "off"
    if isinstance(value, list | tuple):
        return ",".join(map(text_of, value))
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
