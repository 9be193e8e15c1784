"""Offsets past 4 GiB and grids past 2^32 samples, in files that are nearly all holes."""

import numpy as np
import pytest
from format_model import box_text, edit_header, hz_addresses, hz_grid, write_blocks, write_header
from pidx_model import write_plain
from reading import assert_reads, extreme, find, joined, read_error
from support.arrays import info, noise
from support.programs import run
from visus_writer import PLAIN_KEYS, PLAIN_SHAPE, store


def test_offsets_past_4_gib(visus, tmp_path):
    path, array = tmp_path / "run.idx", noise(PLAIN_SHAPE)
    write_header(path, PLAIN_KEYS | {"blocksperfile": 32})
    file = tmp_path / "data/0000.bin"
    write_blocks(lambda _: file, [array], hz_grid(PLAIN_KEYS["bits"], PLAIN_SHAPE), 8, 32, start=2**33 - 5000)
    np.testing.assert_array_equal(visus.LoadDataset(str(path)).read(), array)
    assert_reads(path, "f", array)
    assert info(path)["stored_bytes"] > 2**33
    run("idx", "verify", path)


def test_pidx_offsets_that_may_have_wrapped_are_refused(tmp_path):
    path, array = tmp_path / "run.idx", noise(PLAIN_SHAPE)
    write_plain(path, {"f": array}, per_file=64, start=2**32)
    assert_reads(path, "f", array)
    edit_header(path, {"blocksperfile": 2**23})
    assert "PIDX file past 4 GiB" in read_error(path, "f")


@pytest.mark.parametrize(
    ("digits", "keys"),
    [
        (12, {"blocksperfile": 256}),
        (14, {"filename_template": "./data/%02x.bin", "interleave block": 2}),
        (14, {"arco": 1024}),
    ],
)
def test_a_patch_in_a_huge_grid(visus, tmp_path, digits, keys):
    path, array, edge = tmp_path / "run.idx", noise((5, 6, 7)) + 10, 2**digits - 3
    grid = {"box": box_text([edge] * 3), "bits": "V" + "012" * digits, "fields": "f float32 default_compression(lz4)"}
    write_header(path, PLAIN_KEYS | grid | keys)
    lo = [edge - 7, 2**digits // 2 - 2, edge - 5]
    store(visus, path, array, lo=lo)

    assert_reads(path, "f", array, "--box", joined([*lo, *np.add(lo, (7, 6, 5))]))
    assert find(path, "f", "--max") == [(0, *extreme(array, "max", lo=lo))]
    assert len(find(path, "f", "--above", 1)) == array.size
    assert info(path)["stored_bytes"] == sum(file.stat().st_size for file in tmp_path.glob("**/*.bin"))
    blocks = np.unique(hz_grid(grid["bits"], array.shape, lo) >> 8).size
    assert f"no damage in {blocks} blocks" in run("idx", "verify", path).stdout


def test_the_largest_grid(tmp_path):
    path, template, last = tmp_path / "run.idx", "V" + "012" * 20, 2**20 - 1
    keys = {"box": box_text([2**20] * 3), "bits": template, "filename_template": "./data/%09x%09x.bin"}
    write_header(path, PLAIN_KEYS | keys)
    addresses = hz_addresses(template, [0, last], [0, last], [0, last])
    write_blocks(lambda first: tmp_path / f"data/{first:018x}.bin", [np.float32([-3, 5])], addresses, 8, 4)

    assert_reads(path, "f", np.float32([[[5]]]), "--box", joined([last] * 3 + [last + 1] * 3))
    assert find(path, "f", "--max") == [(0, [last] * 3, 5)]
    assert find(path, "f", "--min") == [(0, [0, 0, 0], -3)]
    assert info(path)["fields"][0]["range"]["min"] == -3
    assert f" {2**52 - 2} blocks were never written" in run("idx", "verify", path).stderr
