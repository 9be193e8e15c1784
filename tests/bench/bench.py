"""What a group of benchmarks gets: the programs, a directory, and how thorough to be."""

import contextlib
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from contest import Team

HERE = Path(__file__).resolve().parent
# Every contestant gets as many, as ranks or as threads.
CORES = 2
ONE, TWO, EIGHT = (1, 1, 1), (1, 1, 2), (2, 2, 2)
# A process that has been large hands its peak on to its children, so a small one stands in between.
COST_OF = """
import resource, subprocess, sys, time
start = time.monotonic()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.monotonic() - start, peak)
"""


def cost_of(*command):
    """The seconds and the peak bytes of one process."""
    seconds, peak = subprocess.check_output([sys.executable, "-c", COST_OF, *command]).split()
    return float(seconds), int(peak)


@dataclass(frozen=True)
class Bench:
    programs: Path
    directory: Path
    quick: bool
    peers: Path | None  # their environment
    settings: tuple  # for libidx's writer

    @property
    def scratch(self):
        """A group's own directory. It is empty at first, and removed afterwards."""
        return self.directory / "scratch"

    def turns(self, usual):
        return max(2, usual // 3) if self.quick else usual

    def measure(self, program, *arguments, ranks=None):
        """Runs a program or a script of this folder that prints a line for each measure: a name and its values."""
        command = [sys.executable, "-B", HERE / program] if program.endswith(".py") else [self.programs / program]
        words = [*(["mpiexec", "-n", ranks] if ranks else []), *command, *arguments]
        output = subprocess.run([str(word) for word in words], check=True, stdout=subprocess.PIPE, text=True).stdout
        return {name: [float(value) for value in values] for name, *values in map(str.split, output.splitlines())}

    def own_team(self, work, ranks):
        return Team("mpiexec", [self.programs / "team_bench", *work.arguments(self.directory, ranks)], ranks)

    def peer_team(self, work, ranks, **variables):
        """Gives None where there are no peers."""
        if not self.peers:
            return contextlib.nullcontext()
        programs = self.peers / "bin"
        variables |= {
            "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
            "VISUS_HOME": str(self.directory / "visus"),
        }
        # The main environment's Python packages stay out of the peers'.
        command = [programs / "python", "-B", "-E", HERE / "peers" / "team.py", *work.arguments(self.directory, ranks)]
        return Team(programs / "mpiexec", command, ranks, os.environ | variables)
