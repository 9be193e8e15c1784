"""What scripts rely on: the commands' flags, the keys of their JSON, their results and their exit statuses."""

import json
import re
import shutil
import sys

import numpy as np
import pytest
from formulas import DATA, HERE, ramp, wind
from shapes import assert_holds, json_of, key_paths
from support.programs import run
from support.server import Server

FLAGS = json.loads((HERE / "files/flags.json").read_text())
KEYS = json.loads((HERE / "files/json_keys.json").read_text())


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(DATA, tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(params=["idx", "idx-query"])
def ask(request, server):
    """Runs a subcommand on history.idx."""
    start = ["idx"] if request.param == "idx" else ["idx-query", server.connection_file]
    name = DATA / "history.idx" if request.param == "idx" else "history.idx"
    return lambda subcommand, words, *more, **options: run(*start, subcommand, name, *words.split(), *more, **options)


@pytest.mark.parametrize("command", FLAGS)
def test_every_flag_is_still_offered(command):
    words = [sys.executable if word == "python" else word for word in command.split()]
    offered = re.findall(r"--[a-z][a-z-]*", run(*words, "--help").stdout)
    assert set(FLAGS[command].split()) <= set(offered)


@pytest.mark.parametrize("command", KEYS)
def test_every_key_is_still_printed(command, server):
    words = [server.connection_file if word == "SERVER" else word for word in command.split()]
    assert set(KEYS[command]) <= key_paths(json_of(run(*words, cwd=DATA).stdout))


def test_info(ask):
    heat = {"name": "heat", "type": "float32", "components": 1, "units": "K", "range": {"min": 40, "max": 1202}}
    wanted = {
        "size": [11, 9, 5],
        "box": [0, 0, 0, 11, 9, 5],
        "origin": [1, 2, 3],
        "spacing": [0.5, 0.25, 2],
        "centring": "node",
        "format_version": 1,
        "range_step": 40,
        "attributes": {"restart": "1"},
        "fields": [heat, {"name": "wind", "type": "int16", "components": 2}],
        "steps": [{"step": step, "time": step / 4, "state": "online", "merged": True} for step in (0, 10, 40)],
    }
    assert_holds(json.loads(ask("info", "--json").stdout), wanted)


def test_read(ask, tmp_path):
    ask("read", "--field wind --step last --box 1,0,1,11,7,5 --stride 3,2,1 --out", tmp_path / "out.raw")
    assert (tmp_path / "out.raw").read_bytes() == wind(40)[1:, :7:2, 3::3].astype("<i2").tobytes()
    ask("read", "--field 2*heat+wind[1] --step 40 --out", tmp_path / "out.npy")
    np.testing.assert_array_equal(
        np.load(tmp_path / "out.npy"), 2 * ramp(40).astype(float) + wind(40)[..., 1], strict=True
    )
    ask("read", "--field wind --step first --out", tmp_path / "never.npy", status=1)
    ask("read", "--field wind --step first --missing fill --out", tmp_path / "never.npy")
    assert not np.load(tmp_path / "never.npy").any()
    ask("read", "--field heat --no-such-flag", status=2)


def test_find_probe_histogram_and_watch(ask):
    def answer(subcommand, words):
        return json_of(ask(subcommand, words, "--json").stdout)

    highest = [{"step": step, "position": [10, 8, 4], "value": 1162 + n} for step, n in [(10, 5000), (40, 40), (0, 0)]]
    assert_holds(answer("find", "--field heat --max"), highest)
    lowest = [{"step": 40, "position": [0, 8, z], "value": -8} for z in range(2)]
    assert_holds(answer("find", "--field wind --step 40 --component 0 --below -7 --limit 2"), lowest)
    absent = {"value": None, "state": "never written"}
    there = {"step": 40, "time": 10, "position": [3, 4, 2], "value": [-1, 48], "state": "complete"}
    assert_holds(answer("probe", "--field wind --at 3,4,2"), [absent, absent, there])
    counts, edges = np.histogram(ramp(), 4, (100, 900))
    outside = {"below": (ramp() < 100).sum(), "above": (ramp() > 900).sum(), "nans": 0, "missing": 0}
    wanted = outside | {"counts": counts.tolist(), "edges": edges.tolist(), "stride": [1, 1, 1]}
    assert_holds(answer("histogram", "--field heat --step 0 --bins 4 --range 100,900"), wanted)
    changes = [{"change": "committed", "step": step} for step in (0, 10, 40)]
    assert_holds(answer("watch", "--from-start --limit 3"), changes)


def test_convert_remove_merge_and_verify(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(DATA, tmp_path / "data"))
    ramp(7).astype(">f4").tofile("in.raw")
    words = "idx convert in.raw history.idx --dims 11,9,5 --dtype float32 --big-endian --field heat --step 10 --time 3"
    run(*words.split(), status=1)
    run(*words.split(), "--overwrite", "--set", "partitions=2", "--set", "merge=off")
    run("idx", "remove", "history.idx", "--steps", "0:40:20")
    run("idx", "merge", "history.idx")
    run("idx", "verify", "history.idx")
    run("idx", "read", "history.idx", "--field", "heat", "--out", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), ramp(7), strict=True)
    steps = json.loads(run("idx", "info", "history.idx", "--json").stdout)["steps"]
    assert_holds(steps, [{"step": 10, "time": 3, "merged": True}])
