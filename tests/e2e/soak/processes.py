"""The soak's processes. It signals only those that it started, and their ranks."""

import contextlib
import os
import select
import signal
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from support.programs import command_line, stop


@dataclass(frozen=True)
class Process:
    """With the time of its start, so that a later process with the same id is another."""

    pid: int
    start: int
    parent: int = field(compare=False)

    @classmethod
    def living(cls, pid):
        with contextlib.suppress(OSError):
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            # The first thread may end before the others, which still hold the files and their locks.
            if fields[0] not in "ZX" or int(fields[17]) > 1:
                return cls(int(pid), int(fields[19]), int(fields[1]))
        return None

    def lives(self):
        return Process.living(self.pid) == self

    def kill(self, number=signal.SIGKILL):
        # mpiexec ends the other ranks too, and may be quicker.
        with contextlib.suppress(ProcessLookupError):
            if self.lives():
                os.kill(self.pid, number)


class Job:
    """A program, under mpiexec if `ranks` is given. What it prints on standard error goes to `log`."""

    def __init__(self, name, command, log, ranks=None, **streams):
        self.name, self.log, self.size = name, log, ranks or 1
        with log.open("w") as file:
            streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file} | streams
            self.process = subprocess.Popen(command_line(*command, ranks=ranks), **streams)
        self.ranks = [] if ranks else list(filter(None, [Process.living(self.process.pid)]))

    def has_all_ranks(self):
        if len(self.ranks) < self.size:
            everyone = filter(None, (Process.living(name) for name in os.listdir("/proc") if name.isdigit()))
            self.ranks = [process for process in everyone if process.parent == self.process.pid]
        return len(self.ranks) == self.size

    def has_ended(self):
        return self.process.poll() is not None

    def ranks_have_ended(self):
        return not any(rank.lives() for rank in self.ranks)

    def kill(self):
        for rank in self.ranks:
            rank.kill()

    def failure(self, what):
        log = self.log.read_text(errors="replace")[-4000:]
        return f"{self.name} {what} with status {self.process.returncode}:\n{log}"

    def close(self):
        """Leaves nothing running."""
        self.kill()
        stop(self.process)


class Viewer(Job):
    """See viewer.cpp."""

    def __init__(self, name, command, log):
        super().__init__(name, command, log, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.tally = {}
        self._awaited = True

    def order(self, *words):
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(" ".join(map(str, words)).encode() + b"\n")
        self._awaited = True

    def has_answered(self):
        if self._awaited and select.select([self.process.stdout], [], [], 0)[0]:
            words = self.process.stdout.readline().decode().split()
            self.tally |= dict(zip(words[::2], map(int, words[1::2]), strict=True))
            self._awaited = not words
        return not self._awaited
