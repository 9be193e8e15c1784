"""The rules by which the benchmark takes turns and goes on after a failure. Nothing is timed."""

import functools
import json
import sys

import run
from contest import race
from groups.reading import is_outclassed
from results import amount


def test_a_group_that_fails_costs_no_other_its_rows_and_fails_the_run(tmp_path, monkeypatch, capsys):
    def broken(bench):
        (bench.scratch / "left").touch()
        yield amount("Before", 1, "s")
        raise RuntimeError("a team failed")

    def sound(bench):
        yield amount("Files found", len(list(bench.scratch.iterdir())), "")

    monkeypatch.setattr(run, "GROUPS", {"broken": broken, "sound": sound})
    monkeypatch.setattr(sys, "argv", ["run.py", str(tmp_path), "--quick", "--without-peers"])
    assert run.main() == 1
    document = json.loads((tmp_path / "bench/results.json").read_text())
    assert [(row["measure"], row["values"]) for row in document["rows"]] == [("Before", [1]), ("Files found", [0])]
    assert document["failures"] == {"broken": "RuntimeError: a team failed"}
    assert "sound took" in capsys.readouterr().out


def test_only_a_layout_that_its_own_peer_always_beats_by_far_leaves_the_race():
    seconds = {
        "libidx": [9, 9, 9, 9],
        "HDF5, contiguous": [1, 1, 1, 1],
        "HDF5, 32^3 chunks": [2, 2, 2, 2],
        "HDF5, 64^3 chunks": [2, 1.4, 2, 2],
        "OpenVisus, 2^16 blocks": [5, 5, 5, 5],
    }
    found = race(seconds, 4, lambda name, turn: seconds[name][turn - 1], has_enough=functools.partial(is_outclassed, 2))
    assert found == seconds | {"HDF5, 32^3 chunks": [2, 2]}
