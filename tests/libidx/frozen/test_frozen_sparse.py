"""Sparse datasets that libidx 0.1.0 wrote, from the values that `ramp` gives. Never regenerate them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.programs import run


def ramp(*shape):
    z, y, x = np.indices(shape)
    return (x + 16 * y + 256 * z).astype(np.float32)


@pytest.fixture
def v1(tmp_path):
    return shutil.copytree(Path(__file__).parent / "v1", tmp_path / "copy")


def read(path, *options, field="f"):
    assert run("idx", "verify", path).stdout.startswith("no damage")
    run("idx", "read", path, "--field", field, "--out", path.with_suffix(".npy"), *options)
    return np.load(path.with_suffix(".npy"))


def maximum(path):
    (match,) = json.loads(run("idx", "find", path, "--field", "f", "--max", "--json").stdout)
    return match["position"]


def test_regions(v1):
    path, values = v1 / "regions.idx", ramp(5, 9, 11)
    np.testing.assert_array_equal(read(path, "--stride", "4,4,4"), values[::4, ::4, ::4])
    np.testing.assert_array_equal(read(path, "--box", "0,0,0,2,2,2"), values[:2, :2, :2])
    np.testing.assert_array_equal(read(path, "--box", "8,4,0,11,9,3", field="g"), values[:3, 4:, 8:] + 0.5)
    assert read(path, "--box", "5,5,1,6,6,2", "--missing", "fill").item() == 0


def test_amr(v1):
    expected = ramp(1, 4, 8).repeat(2, 1).repeat(4, 2)
    expected[:, 2:4, 4:8] = ramp(1, 8, 32)[:, 2:4, 4:8] + 1000
    expected = expected.repeat(64, 1).repeat(32, 2)
    expected[:, 130:132, 130:132] = ramp(1, 132, 132)[:, 130:, 130:] + 2000
    np.testing.assert_array_equal(read(v1 / "amr.idx").reshape(expected.shape), expected)
    assert maximum(v1 / "amr.idx") == [131, 131, 0]


def test_gaps_before_and_after_a_merge(v1):
    path, expected = v1 / "partial.idx", np.zeros((5, 9, 11), np.float32)
    for box in (np.s_[1:3, 1:4, 1:3], np.s_[0:2, 5:7, 7:10]):
        expected[box] = ramp(5, 9, 11)[box]
    for _ in range(2):
        np.testing.assert_array_equal(read(path, "--missing", "fill"), expected)
        run("idx", "read", path, "--field", "f", "--box", "0,1,1,2,2,2", "--out", v1 / "gap.npy", status=1)
        assert maximum(path) == [2, 3, 2]
        run("idx", "merge", path)
