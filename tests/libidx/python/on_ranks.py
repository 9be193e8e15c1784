"""on_ranks.py FOLDER THREAD_LEVEL CASE...

Runs under mpiexec, for test_python_ranks.py.
"""

import functools
import resource
import sys
from pathlib import Path

import mpi4py
import numpy as np
import pytest
from samples import SHAPE, SMALL, pressure, velocity

import libidx

FOLDER = Path(sys.argv[1])
mpi4py.rc.thread_level = sys.argv[2]
from libidx._mpi import Ranks  # noqa: E402
from mpi4py import MPI  # noqa: E402

WORLD = MPI.COMM_WORLD
FIELDS = [libidx.Field("pressure"), libidx.Field("velocity", "int16", 3)]


def share(axis, comm=WORLD):
    """This rank's key and start, if the ranks cut `axis`."""
    first, end = (SHAPE[axis] * rank // comm.size for rank in (comm.rank, comm.rank + 1))
    return (slice(None),) * axis + (slice(first, end),), tuple(first if each == axis else 0 for each in range(3))


def put_step(writer, number, comm=WORLD):
    with writer.begin_step(number) as step:
        for field, values, axis in (("pressure", pressure(number), 0), ("velocity", velocity(number), 2)):
            key, start = share(axis, comm)
            step.put(field, values[key], start)
    return step.report


def assert_restarts(path, number):
    key, start = share(1)
    scalars, vectors = np.zeros_like(pressure(0)[key]), np.zeros_like(velocity(0)[key])
    with libidx.ParallelReader(path, WORLD).begin_read(number) as read:
        read.get("pressure", scalars, start)
        read.get("velocity", vectors, start)
    np.testing.assert_array_equal(scalars, pressure(number)[key])
    np.testing.assert_array_equal(vectors, velocity(number)[key])


def write_with(name, options):
    path, heard = FOLDER / f"{name}.idx", []
    arguments = {"comm": WORLD, "options": SMALL | options, "on_commit": lambda _, report: heard.append(report.step)}
    with libidx.Writer(path, SHAPE, FIELDS, **arguments) as writer:
        reports = [put_step(writer, number) for number in range(3)]
        reports = writer.wait() or reports
    assert heard == ([0, 1, 2] if WORLD.rank == 0 else [])
    assert [report.step for report in reports] == [0, 1, 2] and reports[0].messages > 0
    assert WORLD.allgather(reports) == [reports] * WORLD.size
    assert_restarts(path, 2)
    return path


def layouts():
    write_with("plain", {})
    write_with("regrouped", {"restructure": "default", "codec": "lz4", "aggregators": 2})
    path = write_with("apart", {"partitions": 4, "merge": False})
    assert libidx.merge_steps(path, WORLD) == [0, 1, 2]
    assert libidx.verify(path, WORLD).damage == []


def asynchronous():
    path = write_with("behind", {"async": True})
    with libidx.Writer(path, SHAPE, FIELDS, comm=WORLD, existing="append", options={"async": True}) as writer:
        put_step(writer, 3)
        with pytest.raises((TypeError, libidx.InvalidArgumentError)):
            writer.begin_step(4.5 if WORLD.rank == 1 else 4)
        assert_restarts(path, 3)
        assert [report.step for report in writer.wait()] == [3]


def targets():
    folders = [FOLDER / f"target{number}" for number in range(2)]
    for folder in folders:
        folder.mkdir(exist_ok=True)
    write_with("spread", {"targets": folders})
    assert all(any(folder.rglob("*.bin")) for folder in folders)


def groups():
    """Two datasets at once, while the caller's own messages are under way."""
    comm = WORLD.Split(WORLD.rank % 2)
    request = comm.irecv()
    with libidx.Writer(FOLDER / f"group{WORLD.rank % 2}.idx", SHAPE, FIELDS, comm=comm, options=SMALL) as writer:
        put_step(writer, WORLD.rank % 2, comm)
    comm.send("mine", comm.rank)
    assert request.wait() == "mine"
    WORLD.Barrier()
    for number in range(2):
        assert_restarts(FOLDER / f"group{number}.idx", number)


def failures():
    path, is_culprit = FOLDER / "failing.idx", WORLD.rank == 1
    key, start = share(0)
    with pytest.raises(libidx.InvalidArgumentError, match="communicator"):
        libidx.Writer(path, SHAPE, FIELDS, comm=MPI.COMM_NULL)
    with pytest.raises(libidx.InvalidArgumentError, match="rar"):
        libidx.Writer(path, SHAPE, FIELDS, comm=WORLD, options={"codec": "rar" if is_culprit else "lz4"})
    with libidx.Writer(path, SHAPE, FIELDS, comm=WORLD, options=SMALL) as writer:
        with pytest.raises(libidx.InvalidArgumentError, match="rank 1"), writer.begin_step(0) as step:
            step.put("pressure", "nonsense" if is_culprit else pressure(0)[key], start)
        own_or_told = pytest.raises(ZeroDivisionError if is_culprit else libidx.InternalError, match="by zero")
        with own_or_told, writer.begin_step(1) as step:
            step.put("pressure", pressure(0)[key] * (1 / (not is_culprit)), start)
        put_step(writer, 2)
        assert [entry.number for entry in writer.steps] == [2]
    with pytest.raises(libidx.NotFoundError, match="rank 1"), libidx.ParallelReader(path, WORLD).begin_read(2) as read:
        read.get("density" if is_culprit else "pressure", pressure(0))
    assert_restarts(path, 2)


def mistaken_arguments():
    """Each is rank 1's alone, and is found by Python, by the binding's casts, or by the library's parsers."""
    path, is_culprit = FOLDER / "mistaken.idx", WORLD.rank == 1

    def refused_on_all(call, text, **wrong_and_right):
        arguments = {name: pair[not is_culprit] for name, pair in wrong_and_right.items()}
        with pytest.raises((TypeError, ValueError) if is_culprit else libidx.InvalidArgumentError) as caught:
            call(**arguments)
        assert text in str(caught.value) and (is_culprit or "rank 1" in str(caught.value))

    def read(**arguments):
        libidx.ParallelReader(path, WORLD).begin_read(**{"step": 2} | arguments).perform()

    open_writer = functools.partial(libidx.Writer, path, shape=SHAPE, fields=FIELDS, comm=WORLD, options=SMALL)
    refused_on_all(open_writer, "the shape", shape=((4,), SHAPE))
    refused_on_all(open_writer, "'keep'", existing=("keep", "error"))
    refused_on_all(open_writer, "incompatible", overrides=([7], []))
    with open_writer() as writer:
        refused_on_all(writer.add_field, "libidx.Field", field=("density", libidx.Field("density")))
        refused_on_all(writer.add_field, "components", field=(libidx.Field("a", components=None), libidx.Field("a")))
        refused_on_all(writer.begin_step, "float", number=(0.5, 0))
        refused_on_all(writer.begin_step, "drop_levels", number=(0, 0), resolution=({"drop_levels": "some"}, None))
        refused_on_all(writer.remove_steps, "incompatible", first=(0, 0), last=(2**70, 1))
        put_step(writer, 2)
    for call in (libidx.ParallelReader, libidx.verify, libidx.merge_steps):
        refused_on_all(call, "NoneType", path=(None, path), comm=(WORLD, WORLD))
    refused_on_all(read, "'latest'", step=("latest", "last"))
    refused_on_all(read, "'guess'", missing=("guess", "error"))
    assert_restarts(path, 2)


def no_room():
    """Rank 1 alone may take no more address space."""
    ranks, given = Ranks(WORLD), memoryview(bytes(0 if WORLD.rank else 256 << 20))
    limits = resource.getrlimit(resource.RLIMIT_AS)
    if WORLD.rank == 1:
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + (64 << 20), limits[1]))
    received = []
    for call in (
        lambda: ranks.broadcast(given, 0),
        lambda: ranks.all_gather(given),
        lambda: ranks.deliver({1: given}, received.append),
        # There is room for this message, but not for its copy.
        lambda: ranks.deliver({1: given[: 40 << 20]}, received.append),
    ):
        with pytest.raises(MemoryError if WORLD.rank == 1 else libidx.Error):
            call()
    resource.setrlimit(resource.RLIMIT_AS, limits)
    assert ranks.broadcast(given[:3], 0) == bytes(3)
    received.clear()
    ranks.deliver({1 - WORLD.rank: memoryview(b"abc")}, received.append)
    assert received == [b"abc"]


def refused():
    with pytest.raises(libidx.Error, match="MPI_THREAD_SINGLE"):
        libidx.Writer(FOLDER / "refused.idx", SHAPE, FIELDS, comm=WORLD, options={"async": True})


def left_open():
    global writer
    writer = libidx.Writer(FOLDER / "open.idx", SHAPE, FIELDS, comm=WORLD, options=SMALL | {"async": True})
    put_step(writer, 0)


def finalized():
    left_open()
    MPI.Finalize()
    with pytest.raises(libidx.InvalidArgumentError, match="MPI is not running"):
        writer.begin_step(1)


for case in sys.argv[3:]:
    globals()[case]()
