"""The files that users keep, other than datasets: options, connection files, a viewer's state and a log of commits."""

import csv
import json
import re
import shutil
import sys
import tomllib

import numpy as np
import pytest
from formulas import DATA, HERE, ramp
from shapes import assert_holds, key_paths
from support.programs import run
from support.server import Server

import libidx

FILES = HERE / "files"
GENERAL = {
    "codec": "lz4",
    "layout": "hz",
    "template": "V012012012012",
    "bits_per_block": "9",
    "blocks_per_file": "4",
    "aggregators": "2",
    "placement": "uniform",
    "restructure": "expanded",
    "partitions": "2",
    "index": "global",
    "merge": "off",
    "memory_limit": "32MB",
    "threads": "2",
    "sync": "off",
    "async": "on",
    "staging_limit": "512MiB",
    "stripe_count": "-1",
    "stripe_size": "4MiB",
}
BY_DATASET = {
    "other": {},
    "analysis": {
        "codec": "zfp:tolerance=0.0001",
        "layout": "row-major",
        "codec.u": "zip",
        "index": "local",
        "restructure": "default",
        "drop_levels": "6",
        "keep_box": "0,0,0,8,8,8;0,0,0,12,12,12:3",
        "keep_above": "0.25:0:v",
        "keep_below": "-1;-0.5:3",
        "quota": "10GB",
    },
    "run.2": {
        "codec.v": "none",
        "targets": f"/bb0/me,{FILES}/near",
        "writers_per_target": "3",
        "target_choice": "fixed",
        "after_commit": f"{FILES}/bin/pictures.sh",
        "log": f"{FILES}/commits.jsonl",
    },
    "chunks": {"codec": "zfp:rate=6.5"},
    "defaults": tomllib.loads((FILES / "options.toml").read_text())["dataset"]["defaults"] | {"keep_box": "none"},
}


@pytest.mark.parametrize("name", BY_DATASET)
def test_the_options_mean_what_they_did(name):
    """Both go through the library, which is free to spell a value otherwise."""
    from_file = libidx.configured_options(f"{name}.idx", config=FILES / "options.toml")
    wanted = GENERAL | BY_DATASET[name]
    assert from_file == libidx.configured_options(f"{name}.idx", wanted)
    assert_holds(from_file, {key: value for key, value in wanted.items() if re.fullmatch(r"[\w-]+", value)})


def test_a_simulation_takes_its_options_from_the_file(tmp_path, monkeypatch):
    monkeypatch.setenv("IDX_CONFIG", str(FILES / "options.toml"))
    run("idx-demo-sim", tmp_path / "other.idx", "--dims", "16,16,16", "--steps", 1, "--set", "blocks_per_file=2")
    info = json.loads(run("idx", "info", tmp_path / "other.idx", "--json").stdout)
    assert_holds(info, {"template": "V012012012012", "bits_per_block": 9, "blocks_per_file": 2})
    assert_holds(info["steps"], [{"step": 0, "merged": False}])


@pytest.mark.parametrize(("name", "options"), [("connection.json", []), ("connection_tls.json", ["--tls"])])
def test_clients_take_the_connection_file_and_servers_write_its_keys(name, options, tmp_path):
    """What differs with each start is marked in the file."""
    text = (FILES / name).read_text()
    with Server(DATA, tmp_path, *options) as server:
        live = json.loads(server.connection_file.read_text())
        assert key_paths(json.loads(text)) <= key_paths(live)
        assert live["version"] == 1
        (tmp_path / name).write_text(re.sub(r'"@(\w+)@"', lambda mark: json.dumps(live[mark[1]]), text))
        assert "history.idx" in run("idx-query", tmp_path / name, "list").stdout.splitlines()


def test_the_state_opens_its_dataset_at_its_step_slice_and_point(tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path / "data")
    monkeypatch.chdir(shutil.copytree(FILES, tmp_path / "files"))
    plots = ["--history-csv", "history.csv", "--line-csv", "line.csv"]
    run("idx-viewer", "state.json", "--export", "slice.npy", *plots, "--save-state", "again.json")
    np.testing.assert_array_equal(np.load("slice.npy").squeeze(), ramp(5000)[:, 4], strict=True)

    def rows(name):
        with open(name, newline="") as file:
            return list(csv.DictReader(file))

    place = {"i": "3", "j": "4", "k": "2", "x": "2.5", "y": "3", "z": "7", "state": "stored"}
    history = [("0", "0", 0), ("10", "2.5", 5000), ("40", "10", 40)]
    wanted = [place | {"step": s, "time": t, "heat [K]": f"{ramp(n)[2, 4, 3]:.0f}"} for s, t, n in history]
    assert_holds(rows("history.csv"), wanted)
    along = [{"distance": f"{i / 2:g}", "heat [K]": f"{value:.0f}"} for i, value in enumerate(ramp(5000)[2, 4])]
    assert_holds(rows("line.csv"), along)

    saved, again = (json.loads((tmp_path / "files" / name).read_text()) for name in ("state.json", "again.json"))
    del saved["saved_in"], saved["idx_viewer_state"]
    assert_holds(again, saved)


def test_the_log_is_learnt_from():
    """Its times were set to 1/8 s, and so much more for each doubling away from 8 blocks, and for `localized`."""
    pytest.importorskip("sklearn")
    suggestion = tomllib.loads(run(sys.executable, "-m", "libidx.tune", "suggest", FILES / "log.jsonl").stdout)
    assert (int(suggestion["blocks_per_file"]), suggestion["placement"]) == (8, "uniform")


def test_a_new_log_has_the_keys_of_the_old(tmp_path):
    libidx.write(tmp_path / "run.idx", {"u": ramp()}, options={"log": tmp_path / "log.jsonl"})
    old = json.loads((FILES / "log.jsonl").read_text().splitlines()[0])
    assert key_paths(old) <= key_paths(json.loads((tmp_path / "log.jsonl").read_text()))
