"""Read and write IDX datasets as numpy arrays.

    data = libidx.open("run.idx")
    plane = data["pressure"].at(40)[128, ::2, ::2]

Arrays, and all that indexes them, are in the order z, y, x. Geometry and options are in the order x, y, z.

A failure raises a subclass of `Error`, and samples that are not stored data come with a `DataWarning`. Calls are
local unless they say that they are collective. The arrays that a read gives are new, and the caller's; only `Step.put`
and `ParallelRead.get` borrow one. Datasets, their arrays and connections take calls from several threads at once,
and release the GIL while they read. A writer lets its callers in one at a time.
"""

from libidx import _core
from libidx._array import Array
from libidx._dataset import Dataset, open
from libidx._errors import (
    AlreadyExistsError,
    BusyError,
    CancelledError,
    DamagedError,
    DatasetNotFoundError,
    DataWarning,
    Error,
    InternalError,
    InvalidArgumentError,
    NeverWrittenError,
    NotFoundError,
    OfflineError,
    StaleError,
    StorageError,
    UnauthenticatedError,
    UnavailableError,
    UnsupportedError,
)
from libidx._options import OptionHelp, configured_options, option_help
from libidx._parallel_read import ParallelRead, ParallelReader
from libidx._remote import Connection, connect
from libidx._reports import (
    CommitReport,
    FieldSummary,
    FindResult,
    Histogram,
    Match,
    Probe,
    ReadReport,
    SampleState,
    StepChanges,
    StepSummary,
    Totals,
    VerifyReport,
)
from libidx._types import Field, Geometry, StepEntry
from libidx._upkeep import merge_steps, remove_steps, verify
from libidx._writer import Step, Writer, write

__version__: str = _core.version()

__all__ = [
    "AlreadyExistsError",
    "Array",
    "BusyError",
    "CancelledError",
    "CommitReport",
    "Connection",
    "DamagedError",
    "DataWarning",
    "Dataset",
    "DatasetNotFoundError",
    "Error",
    "Field",
    "FieldSummary",
    "FindResult",
    "Geometry",
    "Histogram",
    "InternalError",
    "InvalidArgumentError",
    "Match",
    "NeverWrittenError",
    "NotFoundError",
    "OfflineError",
    "OptionHelp",
    "ParallelRead",
    "ParallelReader",
    "Probe",
    "ReadReport",
    "SampleState",
    "StaleError",
    "Step",
    "StepChanges",
    "StepEntry",
    "StepSummary",
    "StorageError",
    "Totals",
    "UnauthenticatedError",
    "UnavailableError",
    "UnsupportedError",
    "VerifyReport",
    "Writer",
    "configured_options",
    "connect",
    "merge_steps",
    "open",
    "option_help",
    "remove_steps",
    "verify",
    "write",
]
