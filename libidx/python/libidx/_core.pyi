"""The native module. Its triples are in the order x, y, z, and its arrays have the axes z, y, x and component."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, TypeAlias

from numpy.typing import NDArray

from libidx._mpi import Ranks

Record: TypeAlias = dict[str, Any]
Triple: TypeAlias = Sequence[int]
Agree: TypeAlias = Callable[[], None]
Settings: TypeAlias = Sequence[tuple[str, str]]

class OnMissing(Enum):
    automatic = 0
    error = 1
    fill = 2
    coarser = 3

class OnDamage(Enum):
    error = 0
    fill = 1

class OnExisting(Enum):
    error = 0
    append = 1
    replace = 2

class Centring(Enum):
    node = 0
    cell = 1

class FindKind(Enum):
    max = 0
    min = 1
    nan = 2
    above = 3
    below = 4

class Description:
    start: Triple
    size: Triple
    template: str
    step_count: int
    first_z: float
    bits_per_block: int
    refinement_ratios: list[Triple]
    def geometry(self) -> Record: ...
    def world_positions(self, axis: int, /) -> bytearray: ...
    def stride(self, level: int, /) -> Triple: ...
    def fields(self) -> list[Record]: ...
    def field(self, text: str, /) -> Record: ...
    def steps(self) -> list[Record]: ...
    def step(self, number: int, /) -> Record: ...
    def step_in_place(self, place: int, /) -> Record: ...
    def samples_along(self, start: Sequence[float], end: Sequence[float], most: int, /) -> list[Triple]: ...

class Watcher:
    def poll(self) -> Record | None: ...

class Source:
    def describe(self) -> Description: ...
    def describe_step(self, step: int, field: str, /) -> Record: ...
    def read(
        self,
        field: str,
        step: int,
        generation: int,
        samples: Sequence[Triple],
        missing: OnMissing,
        damaged: OnDamage,
        rate: float,
        with_states: bool,
        array: NDArray[Any],
        /,
    ) -> Record: ...
    def find(
        self, field: str, kind: FindKind, threshold: float, step: int | None, component: int | None, limit: int
    ) -> Record: ...
    def probe(self, field: str, steps: Sequence[int], points: Sequence[Triple], /) -> list[Record]: ...
    def histogram(
        self,
        field: str,
        step: int,
        generation: int,
        component: int | None,
        bins: int,
        range: Sequence[float] | None,
        logarithmic: bool,
        box: Sequence[Triple],
        most_samples: int,
    ) -> Record: ...
    def watch(self, from_now: bool, /) -> Watcher: ...

class ParallelRead:
    def get(self, field: str, samples: Sequence[Triple], array: NDArray[Any], /) -> None: ...
    def fail(self, code: int, message: str, /) -> None: ...
    def perform(self) -> Record: ...

class ParallelReader:
    def __init__(self, path: str, ranks: Ranks | None, threads: int, agree: Agree) -> None: ...
    def description(self) -> Description: ...
    def begin_read(
        self,
        step: int,
        missing: OnMissing,
        damaged: OnDamage,
        generation: int,
        memory_limit: int | None,
        allow_lossy: bool,
    ) -> ParallelRead: ...

class Step:
    def put(self, field: str, box: Sequence[Triple], array: NDArray[Any], refinement: int | None) -> None: ...
    def fail(self, code: int, message: str, /) -> None: ...
    def commit(self) -> Record: ...

class Writer:
    def __init__(
        self,
        path: str,
        size: Triple,
        fields: list[Record],
        geometry: Record,
        existing: OnExisting,
        options: Settings,
        refinement_ratios: Sequence[Triple],
        config: str,
        overrides: Sequence[str],
        on_commit: Callable[[str, Record], object] | None,
        ranks: Ranks | None,
        agree: Agree,
    ) -> None: ...
    def add_field(self, field: Record, agree: Agree, /) -> None: ...
    def steps(self) -> list[Record]: ...
    def options(self) -> dict[str, str]: ...
    def begin_step(
        self,
        number: int,
        time: float | None,
        overwrite: bool,
        attributes: dict[str, str],
        resolution: Settings | None,
        field_resolutions: dict[str, Settings],
        partial: bool,
        agree: Agree,
    ) -> Step: ...
    def remove_steps(self, first: int, last: int, stride: int, agree: Agree, /) -> list[int]: ...
    def wait(self) -> list[Record]: ...
    def finish_pending(self) -> None: ...
    def close(self) -> list[Record]: ...

def version() -> str: ...
def option_help() -> list[Record]: ...
def is_rotated(geometry: Record, /) -> bool: ...
def configured_options(path: str, options: Settings, config: str, overrides: Sequence[str], /) -> dict[str, str]: ...
def open(path: str, threads: int, /) -> Source: ...
def verify(path: str, ranks: Ranks | None, agree: Agree) -> Record: ...
def merge_steps(path: str, ranks: Ranks | None, agree: Agree) -> list[int]: ...
def remove_steps(path: str, first: int, last: int, stride: int, /) -> list[int]: ...
