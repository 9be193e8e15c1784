"""The library's Communicator (idx/communicator.hpp), on mpi4py.

MPI libraries differ in their binary interface, and a wheel of mpi4py picks its own only when it is imported. Linking
idx::mpi would tie the package to one of them, and crash beside another. Through mpi4py it works with any, and needs
none to be built. The library's messages are few and large, so the calls into Python cost little.
"""

import contextlib
import functools
import itertools
import time
import weakref
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from mpi4py import MPI

from libidx._errors import BY_CODE, InternalError, InvalidArgumentError, UnsupportedError, summary

# MPI's counts are ints, so longer transfers go in parts.
MOST_BYTES = 1 << 30
# Memory may run out on one rank alone. From this size on, that is likely enough to be worth a reduction.
LEAST_AGREED_BYTES = 64 << 10
# One tag serves all deliveries, since each starts with a reduction that no rank passes before the last has ended.
TRANSFER_TAG, DELIVERY_TAG, NOTE_TAG = range(3)
# In the order of the library's enumerations.
REDUCTIONS = (MPI.MIN, MPI.MAX, MPI.SUM)
THREAD_LEVELS = (MPI.THREAD_SINGLE, MPI.THREAD_FUNNELED, MPI.THREAD_SERIALIZED, MPI.THREAD_MULTIPLE)
# A patient rank naps for a part of its wait so far, within these seconds, which bounds what napping adds to the wait.
NAP_SHARE, SHORTEST_NAP, LONGEST_NAP = 1 / 16, 2e-5, 1e-3


class Ranks:
    """Its collectives are all of the non-blocking kind, since `work` may have to go on beside them."""

    def __init__(self, comm: MPI.Comm, patient: bool = False) -> None:
        check_running()
        if not isinstance(comm, MPI.Comm) or comm == MPI.COMM_NULL or comm.Is_inter():
            raise InvalidArgumentError("comm must be an intracommunicator of mpi4py, such as MPI.COMM_WORLD")
        self._own = comm.Dup()
        self._patient = patient
        self._sends: list[MPI.Request] = []
        self._receives: list[MPI.Request] = []
        self._notes: list[MPI.Request] = []
        # At the exit, a writer may still need it.
        weakref.finalize(self, free, self._own, self._notes).atexit = False  # type: ignore[misc]
        self.rank = comm.rank
        self.size = comm.size
        self.thread_level = THREAD_LEVELS.index(MPI.Query_thread())
        self.work: Callable[[], None] | None = None
        self.last_work: Callable[[], None] | None = None

    def duplicate(self, patient: bool) -> "Ranks":
        return Ranks(self._comm, patient)

    def agree(self, mistake: Exception | None) -> None:
        """Collective. If any rank has a mistake, those without one raise that of the lowest such rank."""
        first = np.array([self.size if mistake is None else self.rank], np.int64)
        self._finish([self._comm.Iallreduce(MPI.IN_PLACE, first, MPI.MIN)])
        if first[0] == self.size:
            return
        code, message = (0, "") if mistake is None else summary(mistake)
        told = self.broadcast(memoryview(bytes([code]) + message.encode(errors="replace")), int(first[0]))
        if mistake is None:
            raise BY_CODE[told[0]](f"rank {first[0]}: {told[1:].decode()}")

    def broadcast(self, given: memoryview, root: int) -> bytearray:
        size = np.array([len(given)], np.int64)
        self._finish([self._comm.Ibcast(size, root)])
        result = self._room(size[0])
        if self.rank == root:
            result[:] = given
        self._finish([self._comm.Ibcast(part, root) for part in parts(memoryview(result))])
        return result

    def all_gather(self, own: memoryview) -> list[bytearray]:
        size, sizes = np.array([len(own)], np.int64), np.empty(self.size, np.int64)
        self._finish([self._comm.Iallgather(size, sizes)])
        ends = sizes.cumsum()
        if ends[-1] >= 2**31:
            raise UnsupportedError("the ranks' descriptions of their data exceed 2 GiB together")
        joined = self._room(ends[-1])
        self._finish([self._comm.Iallgatherv((own, MPI.BYTE), (joined, sizes.tolist(), MPI.BYTE))])
        return [joined[end - size : end] for end, size in zip(ends, sizes, strict=True)]

    def reduce(self, values: memoryview, reduction: int) -> None:
        self._finish([self._comm.Iallreduce(MPI.IN_PLACE, (values, MPI.INT64_T), REDUCTIONS[reduction])])

    def deliver(self, messages: Mapping[int, memoryview], receive: Callable[[bytearray], None]) -> None:
        """A synchronous send ends only once it is being received. So when all ranks have seen their own sends end,
        which a barrier tells, nothing is left in flight."""
        longest = np.array([max(map(len, messages.values()), default=0)], np.int64)
        self._finish([self._comm.Iallreduce(MPI.IN_PLACE, longest, MPI.MAX)])
        if longest[0] > MOST_BYTES:
            raise UnsupportedError("a list of patches or ranges exceeds 1 GiB; use more partitions")
        room = self._room(longest[0])
        failures: list[MemoryError] = []

        def receive_all() -> None:
            while waiting := self._probe(DELIVERY_TAG):
                source, size = waiting
                self._comm.Recv(memoryview(room)[:size], source, DELIVERY_TAG)
                try:
                    receive(room[:size])
                except MemoryError as failure:
                    # The senders wait until every message has been taken.
                    failures.append(failure)

        with self._memory_for(longest[0]):
            sends = [self._comm.Issend(data, to, DELIVERY_TAG) for to, data in messages.items()]
            self._finish(sends, receive_all)
            self._finish([self._comm.Ibarrier()], receive_all)
            if failures:
                raise failures[0]

    def start_send(self, data: memoryview, to: int) -> None:
        self._sends += [self._comm.Isend(part, to, TRANSFER_TAG) for part in parts(data)]

    def start_receive(self, room: memoryview, source: int) -> None:
        self._receives += [self._comm.Irecv(part, source, TRANSFER_TAG) for part in parts(room)]

    def finish_sends(self) -> None:
        pending, self._sends = self._sends, []
        self._finish(pending)

    def finish_receives(self) -> None:
        pending, self._receives = self._receives, []
        self._finish(pending)

    def send_note(self, note: memoryview, to: int) -> None:
        self._notes[:] = [request for request in self._notes if not request.Test()]
        self._notes.append(self._comm.Isend(bytes(note), to, NOTE_TAG))

    def take_note(self) -> tuple[int, bytearray] | None:
        if not (waiting := self._probe(NOTE_TAG)):
            return None
        source, note = waiting[0], bytearray(waiting[1])
        self._comm.Recv(note, source, NOTE_TAG)
        return source, note

    def before_finalize(self, work: Callable[[], None]) -> None:
        if self.last_work is None:
            finalizing()[next(serial_numbers)] = self
        self.last_work = work

    @contextlib.contextmanager
    def _memory_for(self, size: int) -> Iterator[None]:
        """Collective, with the same size on all ranks. A MemoryError inside, on any rank, fails them all."""
        if size < LEAST_AGREED_BYTES:
            yield
            return
        try:
            yield
        except MemoryError:
            self.agree(InternalError(f"out of memory for a message of {size} bytes"))
            raise
        self.agree(None)

    def _room(self, size: int) -> bytearray:
        with self._memory_for(size):
            return bytearray(size)

    def _probe(self, tag: int) -> tuple[int, int] | None:
        """The sender and the size of a message that waits."""
        status = MPI.Status()
        return (status.source, status.Get_count(MPI.BYTE)) if self._comm.Iprobe(MPI.ANY_SOURCE, tag, status) else None

    def _finish(self, requests: list[MPI.Request], meanwhile: Callable[[], None] | None = None) -> None:
        if not requests:
            return
        if meanwhile is None and self.work is None and not self._patient:
            MPI.Request.Waitall(requests)
            return
        start = time.monotonic()
        while not MPI.Request.Testall(requests):
            for chore in filter(None, (meanwhile, self.work)):
                chore()
            if self._patient:
                time.sleep(min(SHORTEST_NAP + NAP_SHARE * (time.monotonic() - start), LONGEST_NAP))

    @property
    def _comm(self) -> MPI.Comm:
        check_running()
        return self._own


def check_running() -> None:
    """MPI would abort the program."""
    if not MPI.Is_initialized() or MPI.Is_finalized():
        raise InvalidArgumentError("MPI is not running; use libidx, and close its writers, between Init and Finalize")


serial_numbers = itertools.count()


@functools.cache
def finalizing() -> "weakref.WeakValueDictionary[int, Ranks]":
    """Those with work to do when a script calls MPI.Finalize, which begins by deleting COMM_SELF's attributes."""
    waiting: weakref.WeakValueDictionary[int, Ranks] = weakref.WeakValueDictionary()

    def finish(*_: object) -> None:
        for ranks in reversed(list(waiting.values())):
            if ranks.last_work is not None:
                ranks.last_work()

    MPI.COMM_SELF.Set_attr(MPI.Comm.Create_keyval(delete_fn=finish), True)
    return waiting


def parts(data: memoryview) -> Iterator[memoryview]:
    return (data[start : start + MOST_BYTES] for start in range(0, len(data), MOST_BYTES))


def free(comm: MPI.Comm, notes: list[MPI.Request]) -> None:
    if not MPI.Is_finalized():
        MPI.Request.Waitall(notes)
        comm.Free()
