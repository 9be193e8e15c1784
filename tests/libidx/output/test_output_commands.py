"""Datasets that were written behind the computation and onto targets, as other programs see them."""

import numpy as np
import pytest
from support.arrays import SMALL_BLOCKS, assert_visus_reads, read
from support.programs import error_line, run
from support.server import Server

RUN = ["--dims", "40,36,30", "--steps", 3, "--iterations", 5, "--set", "sync=off", *SMALL_BLOCKS]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """plain.idx, and data/run.idx on the targets a and b, which are named relative to the working directory."""
    folder = tmp_path_factory.mktemp("runs")
    for name in "ab":
        (folder / name).mkdir()
    (folder / "idx.toml").write_text('async = true\ntargets = ["a", "b"]\n')
    run("idx-demo-sim", "plain.idx", *RUN, ranks=1, cwd=folder)
    result = run("idx-demo-sim", "data/run.idx", *RUN, "--config", "idx.toml", ranks=3, cwd=folder)
    assert [line.split(":")[0] for line in result.stderr.splitlines()] == ["step 0", "step 1", "step 2"]
    return folder


@pytest.fixture
def wanted(runs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return read(runs / "plain.idx", "--step", 2, field="v")


def test_it_opens_by_its_one_path(runs, wanted, tmp_path, monkeypatch):
    dataset = runs / "data/run.idx"
    files = list((runs / "data/run").glob("*/*.bin"))
    assert {file.resolve().parent.parent for file in files} == {runs / "a", runs / "b"}
    assert np.array_equal(read(dataset, "--step", 2, field="v"), wanted)
    run("idx", "verify", dataset, ranks=2)
    monkeypatch.setenv("VISUS_HOME", str(tmp_path))
    import OpenVisus

    assert_visus_reads(OpenVisus, dataset, wanted, "v", step=2, coarse=True)


def test_the_server_follows_the_links_only_where_it_is_allowed_to(runs, wanted, tmp_path):
    request = ["read", "run.idx", "--field", "v", "--step", 2, "--out", "served.npy"]
    with Server(runs / "data", tmp_path, "--allow-root", runs / "a") as server:
        assert "--allow-root" in error_line("idx-query", server.connection_file, *request)
    with Server(runs / "data", tmp_path, "--allow-root", runs / "a", "--allow-root", runs / "b") as server:
        server.query(*request)
    assert np.array_equal(np.load("served.npy"), wanted)


def test_a_missing_target_stops_the_run_before_it_starts(tmp_path):
    line = error_line("idx-demo-sim", tmp_path / "a.idx", *RUN, "--set", f"targets={tmp_path}/absent", ranks=2)
    assert "absent is not a directory" in line
    assert list(tmp_path.iterdir()) == []
