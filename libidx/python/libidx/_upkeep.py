"""What `idx verify`, `idx merge` and `idx remove` do, for those who have only this package."""

import os
from typing import TYPE_CHECKING

from libidx import _core
from libidx._collective import agreeing, ranks_of
from libidx._reports import VerifyReport
from libidx._types import Path

if TYPE_CHECKING:
    from mpi4py import MPI


def verify(path: Path, comm: "MPI.Comm | None" = None) -> VerifyReport:
    """Collective. Checks every stored byte. Damage to a step is reported, and not raised."""
    with agreeing(ranks := ranks_of(comm)) as agree:
        return VerifyReport(**_core.verify(os.path.expanduser(path), ranks, agree))


def merge_steps(path: Path, comm: "MPI.Comm | None" = None) -> list[int]:
    """Collective. Merges the partitions of the steps that were written with merge=off, and lists those steps."""
    with agreeing(ranks := ranks_of(comm)) as agree:
        return _core.merge_steps(os.path.expanduser(path), ranks, agree)


def remove_steps(path: Path, first: int, last: int, stride: int = 1) -> list[int]:
    """Local. As `Writer.remove_steps`, but raises BusyError while a writer has the dataset open."""
    return _core.remove_steps(os.path.expanduser(path), first, last, stride)
