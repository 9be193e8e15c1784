"""Heat spreads through a periodic box. Run it again, on any number of ranks, and it goes on from its last step.

mpiexec -n 4 python -m mpi4py heat.py heat.idx --steps 100
mpiexec -n 3 python -m mpi4py heat.py heat.idx --steps 200
"""

import argparse
from pathlib import Path

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

import libidx

NZ, NY, NX = 48, 40, 64
TIME_STEP = 0.125


def advance(slab: NDArray[np.float64], comm: MPI.Intracomm) -> None:
    """`slab` has a layer of ghost cells below and above."""
    below, above = (comm.rank - 1) % comm.size, (comm.rank + 1) % comm.size
    comm.Sendrecv(slab[1], below, recvbuf=slab[-1], source=above)
    comm.Sendrecv(slab[-2], above, recvbuf=slab[0], source=below)
    own = slab[1:-1]
    neighbours = slab[:-2] + slab[2:] + sum(np.roll(own, shift, axis) for shift in (-1, 1) for axis in (1, 2))
    own += TIME_STEP * (neighbours - 6 * own)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--steps", type=int, default=100, help="the step at which to stop")
    parser.add_argument("--every", type=int, default=10, help="the steps between two outputs")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="an option of the writer")
    arguments = parser.parse_args()

    comm = MPI.COMM_WORLD
    if comm.size > NZ:
        parser.error(f"the box has only {NZ} layers to share out")
    first, end = NZ * comm.rank // comm.size, NZ * (comm.rank + 1) // comm.size
    slab = np.zeros((end - first + 2, NY, NX))
    own, start = slab[1:-1], (first, 0, 0)
    z, y, x = np.ogrid[first:end, :NY, :NX]
    own[...] = 300 + 1000 * ((z - 24) ** 2 + (y - 20) ** 2 + (x - 20) ** 2 < 100)

    fields = [libidx.Field("temperature", np.float64, units="K")]
    shape, options = (NZ, NY, NX), arguments.set
    with libidx.Writer(arguments.dataset, shape, fields, comm=comm, existing="append", overrides=options) as writer:
        done = 0
        if writer.steps:
            done = writer.steps[-1].number
            with libidx.ParallelReader(arguments.dataset, comm).begin_read(done) as read:
                read.get("temperature", own, start)

        for number in range(done + 1, arguments.steps + 1):
            advance(slab, comm)
            if number % arguments.every == 0:
                with writer.begin_step(number, time=number * TIME_STEP) as step:
                    step.put("temperature", own, start)
    if comm.rank == 0:
        print(f"from step {done} to step {max(done, arguments.steps)} on {comm.size} ranks")


if __name__ == "__main__":
    main()
