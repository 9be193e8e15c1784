"""Lets contestants in different processes and environments take turns.

A team is a program under mpiexec that holds a work's data: team_bench, or peers/team.py. It takes an order on each line
of its input, and answers with a line of names and numbers, among them "seconds". Words are separated by tabs.

    write    CONTESTANT DIRECTORY KEY=VALUE...                 creates, writes and closes
    restart  CONTESTANT DIRECTORY KEY=VALUE...                 opens, and each rank reads its box
    read     CONTESTANT DIRECTORY THREADS FIRST STRIDE COUNT   reads from a dataset that was opened just before

The last two also answer "error": the most by which a value differs from the source.
"""

import math
import os
import shutil
import subprocess
from dataclasses import dataclass

import pages


class Team:
    def __init__(self, mpiexec, command, ranks, environment=None):
        words = [str(word) for word in (mpiexec, "-n", math.prod(ranks), *command)]
        self.process = subprocess.Popen(
            words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment, bufsize=1
        )
        self._answer("to start")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()

    def order(self, *words):
        print(*words, sep="\t", file=self.process.stdin)
        return self._answer(" ".join(map(str, words)))

    def _answer(self, order):
        line = self.process.stdout.readline()
        if not line:
            raise RuntimeError(f"a team failed when told {order}")
        words = line.split()
        return dict(zip(words[::2], map(float, words[1::2]), strict=True))


@dataclass(frozen=True)
class Contestant:
    team: Team
    name: str
    settings: tuple = ()

    def write(self, directory, *settings, warm_bytes=0):
        """Whatever was in `directory` goes first. At the last moment, `warm_bytes` of free memory are made quick."""
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        if "sync=on" in settings:
            os.sync()
        if warm_bytes:
            pages.warm(warm_bytes)
        return self.team.order("write", self.name, directory, *settings, *self.settings)

    def restart(self, directory, tolerance=0.0):
        return self._checked(self.team.order("restart", self.name, directory, *self.settings), tolerance)

    def read(self, directory, threads, samples):
        lattice = (",".join(map(str, triple)) for triple in samples)
        return self._checked(self.team.order("read", self.name, directory, threads, *lattice), 0.0)

    def _checked(self, answer, tolerance):
        if not answer["error"] <= tolerance:
            raise RuntimeError(f"what {self.name} read differs from the source by {answer['error']}")
        return answer["seconds"]


def race(names, turns, run, *, has_enough=None, warm_up=True):
    """What run(name, turn) gives in each turn, by name.

    Memory is slow and erratic to touch for the first time, so turn 0 does not count, and the order rotates. Whoever
    has_enough(name, results) before a turn takes no more.
    """
    names = list(names)
    results = {name: [] for name in names}
    for turn in range(0 if warm_up else 1, turns + 1):
        if has_enough:
            names = [name for name in names if not has_enough(name, results)]
        shift = turn % len(names)
        for name in names[shift:] + names[:shift]:
            result = run(name, turn)
            if turn > 0:
                results[name].append(result)
    return results


def evict(directory):
    """Drops the files below `directory` from the page cache."""
    for path in directory.rglob("*"):
        if path.is_file():
            with path.open("rb") as file:
                os.fsync(file)
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
