"""The options that store less, through the commands, against numpy and OpenVisus."""

import importlib
import json

import numpy as np
import pytest
from support.programs import error_line, run


@pytest.fixture
def values(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    array = np.random.default_rng(7).random((64, 80, 96), dtype=np.float32) + 1
    array[40, 70, 9] = 5
    np.save("in.npy", array)
    return array


def convert(*settings, ranks=None):
    options = [word for setting in settings for word in ("--set", setting)]
    run("idx", "convert", "in.npy", "run.idx", "--field", "f", *options, ranks=ranks)


def read(*options):
    run("idx", "read", "run.idx", "--field", "f", "--out", "out.npy", *options)
    return np.load("out.npy")


def plan(*settings):
    options = [word for setting in settings for word in ("--set", setting)]
    return json.loads(run("idx", "plan", "--dims", "1024,1024,1024", "--ranks", "8,8,8", "--json", *options).stdout)


def test_dropped_levels_are_filled_only_on_request(values):
    convert("drop_levels=3", ranks=2)
    coarse = values[::2, ::2, ::2]
    np.testing.assert_array_equal(read("--stride", "2,2,2"), coarse)
    assert "never written" in error_line("idx", "read", "run.idx", "--field", "f", "--out", "out.npy")
    np.testing.assert_array_equal(read("--missing", "coarser"), coarse.repeat(2, 0).repeat(2, 1).repeat(2, 2))
    assert run("idx", "verify", "run.idx").stderr == ""


def test_boxes_and_thresholds_add_up_and_openvisus_reads_them(values, tmp_path, monkeypatch):
    convert("drop_levels=6", "keep_box=50,3,5,70,20,30", "keep_above=2", "bits_per_block=9", "partitions=4", ranks=3)
    np.testing.assert_array_equal(read("--box", "50,3,5,70,20,30"), values[5:30, 3:20, 50:70])
    found = json.loads(run("idx", "find", "run.idx", "--field", "f", "--max", "--json").stdout)
    assert found == [{"step": 0, "position": [9, 70, 40], "value": 5}]
    filled = read("--missing", "fill")
    assert 0.02 < np.count_nonzero(filled) / filled.size < 0.2
    monkeypatch.setenv("VISUS_HOME", str(tmp_path / "visus"))
    np.testing.assert_array_equal(
        importlib.import_module("OpenVisus").LoadDataset(str(tmp_path / "run.idx")).read(), filled
    )


def test_a_quota_bounds_the_files(values, tmp_path):
    convert("quota=600kB", ranks=2)
    assert 400e3 < sum(path.stat().st_size for path in tmp_path.glob("run/time*/*")) <= 600e3
    assert read("--box", "9,70,40,10,71,41").item() == values.max()


def test_the_plan_follows_what_is_stored():
    assert plan("drop_levels=3")["sample_bytes"] == 4 * 512**3
    assert plan("drop_levels=6", "keep_box=0,0,0,512,512,512")["sample_bytes"] == 4 * (512**3 + 7 * 128**3)
    assert 0.9e9 < plan("quota=1GB", "partitions=8")["sample_bytes"] <= 1e9
    assert "value rules" in error_line(
        "idx", "plan", "--dims", "8,8,8", "--ranks", "1,1,1", "--set", "keep_above=1", status=None
    )


@pytest.mark.parametrize(
    "setting", ["drop_levels=-1", "keep_box=1,2,3", "keep_box=4,0,0,2,8,8", "keep_above=x", "keep_below=1:y", "quota=0"]
)
def test_a_bad_value_names_the_spelling(setting):
    line = error_line("idx", "plan", "--dims", "8,8,8", "--ranks", "1,1,1", "--set", setting, status=2)
    assert f"the option {setting.split('=')[0]} cannot be" in line
