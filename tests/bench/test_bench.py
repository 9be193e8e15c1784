"""The rules by which the benchmark takes turns and goes on after a failure, and its reports. Nothing is timed."""

import functools
import json
import sys

import numpy as np
import report
import run
import zfp_errors
from contest import race
from groups.reading import is_outclassed
from results import amount, ratio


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


def test_the_report_has_a_table_and_a_plot_of_a_run(tmp_path, monkeypatch, capsys):
    def group(bench):
        yield ratio("Read 8^3", [0.002, 0.002], "OpenVisus", [0.008, 0.008], 0.5)

    monkeypatch.setattr(run, "GROUPS", {"reading": group})
    monkeypatch.setattr(sys, "argv", ["run.py", str(tmp_path), "--quick", "--without-peers"])
    assert run.main() == 0
    capsys.readouterr()
    plot = tmp_path / "plot.png"
    monkeypatch.setattr(sys, "argv", ["report.py", str(tmp_path / "bench/results.json"), "--plot", str(plot)])
    report.main()
    assert "| Read 8³ | 2 ms (2-2) | OpenVisus | 8 ms | 0.25 (0.25-0.25) | 0.5 met |" in capsys.readouterr().out
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_zfp_errors_fall_with_the_rate_and_are_least_in_chunks(tmp_path):
    z, y, x = np.ogrid[:24, :40, :48]
    errors = zfp_errors.measure((np.sin(x / 5) * np.cos(y / 7) + z / 24).astype(np.float32))
    assert all((np.diff(values[:, 0]) <= 0).all() for values in errors.values())
    eight = zfp_errors.RATES.index(8)
    assert min(errors, key=lambda method: errors[method][eight, 0]) == "chunks"
    zfp_errors.plot({"first": errors, "second": errors}, tmp_path / "errors.png")
    assert (tmp_path / "errors.png").read_bytes().startswith(b"\x89PNG")
