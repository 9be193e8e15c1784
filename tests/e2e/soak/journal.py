"""What the simulation has done and been promised, and whether the files agree. See simulation.cpp and formula.hpp."""

import collections
import json
import re

from support.programs import run

EDITIONS_IN_STEP = 1 << 24


class Journal:
    def __init__(self, path):
        self.path = path
        self.counts = collections.Counter()
        self.next_edition = 1
        self._read = 0
        self._promised = {}
        self._begun = set()
        path.write_text("")

    def count(self, what):
        with self.path.open() as file:
            file.seek(self._read)
            text = file.read()
        for line in text.splitlines(keepends=True):
            if line.endswith("\n"):
                self._read += len(line)
                self._note(*line.split())
        return self.counts[what]

    def _note(self, what, first, second):
        self.counts[what] += 1
        first, second = int(first), int(second)
        if what == "writing":
            self._begun.add((first, second))
            self.next_edition = second + 1
        elif what == "committed":
            self.counts["replaced"] += first in self._promised
            self._promised[first] = second
        elif what == "removing":
            self._promised = {step: e for step, e in self._promised.items() if not first <= step <= second}

    def checked_editions(self, dataset):
        """By step. Each step is whole and was begun, and none that was committed has gone, or gone back."""
        self.count("writing")
        assert run("idx", "verify", dataset).stdout.startswith("no damage")
        steps = json.loads(run("idx", "info", dataset, "--json").stdout)["steps"]
        editions = {entry["step"]: round((entry["time"] - entry["step"]) * EDITIONS_IN_STEP) for entry in steps}
        assert set(editions.items()) <= self._begun, f"{editions} has a step that was never written"
        lost = {step: edition for step, edition in self._promised.items() if editions.get(step, 0) < edition}
        assert not lost, f"the commits {lost} are lost from {editions}"
        self._promised = dict(editions)
        return editions


def leftovers(dataset, targets, steps):
    """The files and folders that a dataset with these steps has no use for."""
    folder = dataset.with_suffix("")
    directories = [folder / f"time{step:09d}" for step in steps]
    wanted = {dataset, folder, *directories, *(folder / f"{name}.libidx" for name in ("catalogue", "header", "lock"))}
    for path in (path for directory in directories for path in directory.glob("*")):
        if re.fullmatch(r"(p\w{4}-)?(\w{4}\.bin|header\.idx|ranges\.libidx)|(record|targets)\.libidx", path.name):
            wanted |= {path, path.resolve()}
        if path.name == "targets.libidx":
            for line in path.read_text().splitlines()[1:]:
                wanted |= {folder / line, folder / line / "owner.libidx"}
    return sorted(str(path) for root in (dataset.parent, *targets) for path in root.rglob("*") if path not in wanted)
