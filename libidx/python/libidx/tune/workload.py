"""What `sweep` starts under the launcher: real writes, with one configuration after the other."""

import json
import math
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

import libidx
from libidx.tune.choices import settings_text
from libidx.tune.errors import say
from libidx.tune.records import Triple, triple

if TYPE_CHECKING:
    from mpi4py import MPI


def rank_grid(grid: Triple, ranks: int) -> Triple:
    """Ranks along each axis, for patches that are as near to cubes as can be."""
    parts = [1, 1, 1]
    factors = []
    for factor in range(2, ranks + 1):
        while ranks % factor == 0:
            factors.append(factor)
            ranks //= factor
    for factor in reversed(factors):
        parts[max((2, 1, 0), key=lambda axis: grid[axis] / parts[axis])] *= factor
    return triple(parts)


def largest_patch(grid: Triple, ranks: int) -> Triple:
    return triple(math.ceil(side / parts) for side, parts in zip(grid, rank_grid(grid, ranks), strict=True))


def own_patch(grid: Triple, rank: int, ranks: int, dtype: str) -> tuple[list[int], NDArray[Any]]:
    """Its first index and its values, in the order z, y, x. They are smooth with a little noise, as codecs care."""
    parts = rank_grid(grid, ranks)[::-1]
    place = np.unravel_index(rank, parts)
    spans = [
        range(side * int(i) // count, side * (int(i) + 1) // count)
        for side, count, i in zip(grid[::-1], parts, place, strict=True)
    ]
    z, y, x = np.ix_(*(np.sin(np.array(span, np.float32) / 20) for span in spans))
    values = 60 + 20 * (z * y + x)
    values += np.random.default_rng(rank).random(values.shape, np.float32)
    return [span.start for span in spans], values.astype(dtype)


def run(order: dict[str, Any], comm: "MPI.Comm | None") -> None:
    rank, ranks = (comm.rank, comm.size) if comm else (0, 1)
    grid = triple(order["grid"])
    start, values = own_patch(grid, rank, ranks, order["dtype"])
    arrays = {f"f{i}": values.copy() for i in range(order["fields"])}
    fields = [libidx.Field(name, values.dtype) for name in arrays]
    for choice in order["choices"]:
        is_late = time.time() > order["deadline"]
        if comm.bcast(is_late) if comm else is_late:
            return
        settings = {**order["settings"], **choice}
        try:
            with libidx.Writer(order["path"], grid[::-1], fields, comm=comm, existing="replace", options=settings) as w:
                for number in range(order["steps"]):
                    with w.begin_step(number) as step:
                        for name, array in arrays.items():
                            step.put(name, array, start)
                # The next configuration's first commit would otherwise pay for deleting these.
                w.wait()
                w.remove_steps(0, order["steps"])
        except libidx.Error as error:
            if rank == 0:
                say(f"warning: {settings_text(choice) or 'the first run'} failed: {error}")


def main() -> None:
    order = json.loads(Path(sys.argv[1]).read_text())
    if not order["parallel"]:
        return run(order, None)
    from mpi4py import MPI

    run(order, MPI.COMM_WORLD)


if __name__ == "__main__":
    main()
