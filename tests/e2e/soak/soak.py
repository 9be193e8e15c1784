"""A simulation writes, is killed and restarts, while the server is killed and restarted, and viewers follow and move.

    ./run build soak_programs
    ./run exec xvfb-run -a python tests/e2e/soak/soak.py --seconds 600

It fails on a wrong value, a lost commit, a hang, growth in memory, open files or threads, and leftovers on disk. All
stays on loopback and in one folder. The seed fixes the choices, but not the moments at which they meet. Linux only.
"""

import argparse
import collections
import contextlib
import json
import os
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2]))

import growth
from journal import Journal, leftovers
from processes import Job, Viewer
from support.programs import run

# What takes longer than this has hung.
PATIENCE = 180
# A life that nobody ends stops by itself after so many commits.
MOST_COMMITS = 1000
# One server lives through this part of the run.
LONG_LIFE = (0.25, 0.7)
VIEWER_DISK_BUDGET = 8 * growth.MIB
# Shorter lives of servers say nothing about growth.
LEAST_SAMPLES = 24
WRITER_OPTIONS = {
    "codec": ["none", "none", "lz4", "zip"],
    "partitions": [1, 2, 4],
    "index": ["hybrid", "hybrid", "global", "local"],
    "merge": ["on", "on", "off"],
    "async": ["on", "off"],
    "aggregators": ["auto", 1],
    "restructure": ["off", "default"],
    "sync": ["off", "off", "on"],
    "bits_per_block": [13],
    "blocks_per_file": [8],
}


def program(name):
    """The tests' programs lie in the build whose bin folder is on the PATH."""
    folders = (Path(entry).parent / "tests/bin" for entry in os.get_exec_path())
    return next((folder / name for folder in folders if (folder / name).exists()), name)


def listed(counts):
    return ", ".join(f"{what}: {number}" for what, number in counts.items())


def text_if_present(path):
    return path.read_text() if path.exists() else ""


class Soak:
    def __init__(self, folder, seconds, seed, judges_memory):
        self.folder, self.seconds, self.judges_memory = folder, seconds, judges_memory
        self.dice = random.Random(seed)
        self.dataset = folder / "data/root/run.idx"
        self.targets = [folder / "data/target0", folder / "data/target1"]
        self.connection_file = folder / "connection/server.json"
        for path in (self.dataset.parent, *self.targets, self.connection_file.parent):
            path.mkdir(parents=True)
        self.journal = Journal(folder / "journal")
        self.running, self.viewers, self.server = [], [], None
        self.cleanup = contextlib.ExitStack()
        self.samples = collections.defaultdict(list)
        self.counts = collections.Counter()
        self.began = self.next_sample = None

    def progress(self):
        return (time.monotonic() - self.began) / self.seconds

    def wait(self, what, condition):
        """Meanwhile no process may end, and the viewers and the server are sampled."""
        deadline = time.monotonic() + PATIENCE
        while not condition():
            for job in self.running:
                assert not job.has_ended(), job.failure("has ended")
            assert time.monotonic() < deadline, f"a hang: waited {PATIENCE} s for {what}"
            self.sample()
            time.sleep(0.01)

    def pause(self, least, most):
        end = time.monotonic() + self.dice.uniform(least, most)
        self.wait("a pause", lambda: time.monotonic() > end)

    def sample(self):
        # Without a server, viewers have fewer sockets and threads.
        if self.began is None or self.server is None or time.monotonic() < self.next_sample:
            return
        self.next_sample = time.monotonic() + growth.SECONDS_APART
        for job in (*self.viewers, self.server):
            for number, rank in enumerate(job.ranks):
                # The next look at the job tells if it has ended.
                with contextlib.suppress(OSError, KeyError):
                    name = job.name + (f", process {number}" if job.size > 1 else "")
                    self.samples[name].append(growth.sample(rank.pid, self.folder / "data"))

    def start(self, job):
        self.cleanup.callback(job.close)
        self.running.append(job)
        self.wait(f"the ranks of {job.name}", job.has_all_ranks)
        return job

    def kill(self, job):
        """One rank dies, and the others live on for a moment."""
        assert not job.has_ended(), job.failure("has ended")
        self.running.remove(job)
        self.dice.choice(job.ranks).kill()
        time.sleep(self.dice.choice([0, 0, 0.05]))
        job.kill()
        self.wait(f"the end of {job.name}", job.ranks_have_ended)
        job.close()

    def finish(self, job):
        self.running.remove(job)
        self.wait(f"the end of {job.name}", job.has_ended)
        assert job.process.returncode == 0, job.failure("has failed")

    def start_simulation(self, commits=MOST_COMMITS, existing="append"):
        self.counts["simulations"] += 1
        options = [f"{key}={self.dice.choice(values)}" for key, values in WRITER_OPTIONS.items()]
        if self.dice.random() < 0.25:
            options.append(f"targets={','.join(map(str, self.targets))}")
        arguments = [self.dataset, self.journal.path, self.dice.getrandbits(31), self.journal.next_edition, commits]
        command, ranks = [program("soak_simulation"), *arguments, existing, *options], self.dice.randint(1, 4)
        name = f"the simulation on {ranks} ranks with {existing} {' '.join(options)}"
        return self.start(Job(name, command, self.folder / "simulation.log", ranks))

    def await_journal(self, what):
        before = self.journal.count(what)
        self.wait(f"the simulation to note '{what}'", lambda: self.journal.count(what) > before)

    def start_server(self):
        self.counts["servers"] += 1
        before = text_if_present(self.connection_file)
        command = ["idx-server", self.dataset.parent, "--connection-file", self.connection_file]
        command += ["--cache-mib", 4, "--threads", 2, "--idle-timeout", 2 * PATIENCE]
        command += [word for target in self.targets for word in ("--allow-root", target)]
        ranks = self.dice.randint(1, 3)
        name = f"server {self.counts['servers']}"
        server = self.start(Job(name, command, self.folder / "server.log", ranks if ranks > 1 else None))
        self.wait("the server", lambda: text_if_present(self.connection_file) != before)
        self.server = server

    def restart_server(self):
        server, self.server = self.server, None
        self.kill(server)
        self.pause(0, 1.5)
        self.start_server()

    def start_viewer(self, name, habit, *source):
        command = [program("soak_viewer"), self.dice.getrandbits(31), habit, self.folder / name, *source]
        viewer = self.start(Viewer(name, command, self.folder / f"{name}.log"))
        # One at a time, since each window waits for the focus.
        self.wait(f"{name} to open", viewer.has_answered)
        self.viewers.append(viewer)

    def order(self, *words):
        for viewer in self.viewers:
            viewer.order(*words)
        for viewer in self.viewers:
            self.wait(f"{viewer.name} to {words[0]}", viewer.has_answered)

    def live_once(self):
        """One life of the simulation, in which the server may die too. In some, the viewers must cope untouched."""
        life = self.counts["simulations"]
        simulation = self.start_simulation(existing="replace" if self.dice.random() < 0.1 else "append")
        if self.dice.random() < 0.15:
            self.pause(0, 0.6)
        else:
            self.await_journal("committed")
            self.pause(0.5, 5)
        if life % 2 == 1:
            self.order("hold")
        if life <= 3 or not LONG_LIFE[0] < self.progress() < LONG_LIFE[1]:
            self.restart_server()
        if self.dice.random() < 0.7:
            self.await_journal(self.dice.choice(["writing", "writing", "writing", "removing"]))
            time.sleep(self.dice.expovariate(1 / 0.015))
        self.kill(simulation)

        editions = self.journal.checked_editions(self.dataset)
        self.counts["kills that left files behind"] += bool(leftovers(self.dataset, self.targets, editions))
        if self.dice.random() < 0.2:
            run("idx", "merge", self.dataset)
        if life % 2 == 1:
            if editions:
                self.order("settle", *editions.values())
            self.order("move")

    def run(self):
        self.finish(self.start_simulation(commits=4))
        self.journal.checked_editions(self.dataset)
        self.start_server()
        self.start_viewer("remote viewer", "keep", self.dataset.name, self.connection_file)
        self.start_viewer("reopening viewer", "reopen", self.dataset.name, self.connection_file)
        self.start_viewer("local viewer", "keep", self.dataset)
        self.order("move")
        self.began = self.next_sample = time.monotonic()
        while self.progress() < 1 or self.counts["simulations"] <= 3:
            self.live_once()

        self.order("hold")
        self.finish(self.start_simulation(commits=1))
        editions = self.journal.checked_editions(self.dataset)
        self.order("settle", *editions.values())
        self.began = None
        for viewer in self.viewers:
            viewer.process.stdin.close()
            self.finish(viewer)
        self.server.ranks[0].kill(signal.SIGTERM)
        self.finish(self.server)
        return editions

    def faults(self, editions):
        found = [f"left on disk: {path}" for path in leftovers(self.dataset, self.targets, editions)]
        if self.connection_file.exists():
            found.append("the last server has left its connection file")
        for viewer in self.viewers:
            if sum(path.stat().st_size for path in (self.folder / viewer.name).glob("*")) > VIEWER_DISK_BUDGET:
                found.append(f"the disk cache of the {viewer.name} is over its budget")
            found += [
                f"the {viewer.name} has checked no {kind}"
                for kind in ("bricks", "probes", "slices")
                if not viewer.tally[kind]
            ]
        for name, samples in self.long_lives().items():
            lines = growth.grown(samples).items()
            found += [f"growth in {name}: {line}" for key, line in lines if key != "memory" or self.judges_memory]
        return found

    def long_lives(self):
        return {name: samples for name, samples in self.samples.items() if len(samples) >= LEAST_SAMPLES}

    def report(self):
        print(listed(self.counts), listed(self.journal.counts), sep="\n")
        for viewer in self.viewers:
            print(f"{viewer.name} checked {listed(viewer.tally)}")
        (self.folder / "samples.json").write_text(json.dumps(self.samples))
        for name, samples in self.long_lives().items():
            print(f"{name}, {len(samples)} samples: {growth.summary(samples)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=600, help="how long to go on, once the viewers are open")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--folder", type=Path, help="an empty one for the data and the logs, which then stay")
    parser.add_argument("--ignore-memory", action="store_true", help="for builds with a sanitizer")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.ExitStack() as stack:
        folder = (arguments.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        soak = Soak(folder, arguments.seconds, arguments.seed, not arguments.ignore_memory)
        # What a killed MPI job leaves goes with the folder. Ranks that wait let the others run.
        (folder / "mpi").mkdir()
        os.environ |= dict.fromkeys(["TMPDIR", "OMPI_MCA_btl_sm_backing_directory"], str(folder / "mpi"))
        os.environ |= {"OMPI_MCA_mpi_yield_when_idle": "1"}
        stack.callback(soak.report)
        with soak.cleanup:
            faults = soak.faults(soak.run())
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
