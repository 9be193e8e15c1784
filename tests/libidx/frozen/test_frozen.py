"""Datasets that earlier releases wrote must always read. Never regenerate them: add new ones beside them.

v1/ was written by `idx convert` of libidx 0.1.0 on 2 ranks, from the arrays that the tests give.
"""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.programs import run

HERE = Path(__file__).parent
NAMES = ["plain", "zip_hz", "hybrid", "global", "local"]


def expected(field, step):
    z, y, x = np.indices((5, 9, 11))
    if field == "air density":
        return (x + 16 * y + 256 * z + step / 4).astype(np.float32)
    return np.stack([x - y, y * z + step], axis=-1).astype(np.int16)


def assert_whole(path, tmp_path, steps):
    for step, field in steps:
        run("idx", "read", path, "--field", field, "--step", step, "--out", tmp_path / "out.npy")
        np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), expected(field, step), strict=True)
    assert run("idx", "verify", path).stdout.startswith("no damage")


@pytest.mark.parametrize("name", NAMES)
def test_it_reads_and_is_searched_by_its_ranges(name, tmp_path):
    path = HERE / "v1" / f"{name}.idx"
    assert_whole(path, tmp_path, [(3, "air density"), (3, "wind")])
    found = run("idx", "find", path, "--field", "air density", "--max", "--json")
    assert json.loads(found.stdout) == [{"step": 3, "position": [10, 8, 4], "value": 1162.75}]
    assert found.stderr == ""
    assert "estimate" not in run("idx", "info", path).stdout


@pytest.mark.parametrize("name", NAMES)
def test_it_can_be_merged_and_continued(name, tmp_path):
    path = shutil.copytree(HERE / "v1", tmp_path / "copy") / f"{name}.idx"
    run("idx", "merge", path)
    np.save(tmp_path / "in.npy", expected("wind", 4))
    run("idx", "convert", tmp_path / "in.npy", path, "--field", "wind", "--step", 4)
    assert_whole(path, tmp_path, [(3, "air density"), (3, "wind"), (4, "wind")])


@pytest.mark.parametrize(
    ("name", "codec", "digests"),
    [
        ("zfp_blocks", "zfp:tolerance=0.01", ["332209db5f684473", "147acd6f48946f02"]),
        ("zfp_chunks", "zfp:rate=6", ["32047c9abb8ab3dc", "7ee2017418509412"]),
    ],
)
def test_lossy_data_decodes_to_the_same_bits_and_can_be_continued(name, codec, digests, tmp_path):
    z, y, x = np.indices((5, 9, 11))
    given = {"heat": (x * y / 7 - z * z / 3).astype(np.float32), "wind": np.stack([x / 3 - y, y * z / 9], axis=-1)}
    path = shutil.copytree(HERE / "v1", tmp_path / "copy") / f"{name}.idx"
    np.save(tmp_path / "in.npy", given["wind"])
    run("idx", "convert", tmp_path / "in.npy", path, "--field", "wind", "--step", 1, "--set", f"codec={codec}")
    for (field, array), digest in zip(given.items(), digests, strict=True):
        run("idx", "read", path, "--field", field, "--step", 0, "--out", tmp_path / "out.npy")
        values = np.load(tmp_path / "out.npy")
        np.testing.assert_allclose(values, array, rtol=0, atol=0.01, strict=True)
        assert hashlib.sha256(values.tobytes()).hexdigest().startswith(digest)
    assert run("idx", "verify", path).stdout.startswith("no damage")
