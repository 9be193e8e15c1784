"""IDX as the input."""

import numpy as np
import pytest
from converting import assert_positions, convert, fields, positions, times
from support import arrays
from support.arrays import SMALL_BLOCKS, assert_same, at_level, damage_first_block, info, noise, read, step_folder
from support.programs import error_line, run

SHAPE = (20, 33, 70)
WIND = noise((*SHAPE, 3), "int16") // 4096


@pytest.fixture
def copy(dataset):
    return dataset.with_name("copy.idx")


@pytest.fixture
def steps(dataset):
    """Steps 10, 11 and 12 of `data`. The last has `wind` too."""
    data = [noise(SHAPE, seed=seed).round(1) for seed in range(3)]
    place = ["--origin", "1,2,3", "--spacing", "0.5,2,4"]
    arrays.convert(
        dataset, data[:2], "--step", 10, "--time", "0.5,1", "--units", "K", "--set", "bits_per_block=10", *place
    )
    both = ["--field", "data", "--field", "wind", "--units", "K", "--units", "m/s"]
    arrays.convert(dataset, [data[2], WIND], "--step", 12, "--time", 2, *both)
    return data


@pytest.mark.parametrize("ranks", [None, 3])
def test_recompress(dataset, copy, steps, ranks):
    assert convert(dataset, copy, "--set", "codec=zip", ranks=ranks) == ""
    old, new = info(dataset), info(copy)
    assert new["stored_bytes"] < 0.8 * old["stored_bytes"]
    assert (times(copy), new["origin"], new["spacing"]) == (times(dataset), old["origin"], old["spacing"])
    assert [field["units"] for field in new["fields"]] == ["K", "m/s"]
    assert_same(read(copy, "--step", 11), steps[1])
    assert_same(read(copy, "--step", 12, field="wind"), WIND)
    assert "never written" in error_line("idx", "read", copy, "--field", "wind", "--step", 10, "--out", "a.raw")


def test_recompress_in_place(dataset, steps):
    before = info(dataset)["stored_bytes"]
    convert(dataset, dataset, "--overwrite", "--set", "codec=zip")
    assert info(dataset)["stored_bytes"] < 0.8 * before
    assert_same(read(dataset, "--step", 11), steps[1])


def test_an_input_loses_nothing_to_its_own_conversion(dataset, steps):
    for options, loss in [("--step=11", "lose step 11"), ("--field=data", "lose the field 'wind'")]:
        assert loss in error_line("idx", "convert", dataset.name, dataset, "--overwrite", options)
    assert_same(read(dataset, "--step", 11), steps[1])


def test_steps_that_lose_their_numbers_are_told_of(dataset, copy, steps):
    assert "numbered from 0" in convert(dataset, dataset, copy, "--field", "data")
    assert list(times(copy)) == list(range(6))


def test_ranks_that_see_different_steps_refuse(dataset, copy, steps):
    """Each rank has a folder of its own, as if one had looked before the last commit."""
    early = dataset.parent / "early"
    early.mkdir()
    convert(dataset, early / dataset.name, "--steps", "10:11")
    command = ["idx", "convert", dataset.name, copy, "--field", "data"]
    ranks = [["-n", 1, "-wdir", folder, *command] for folder in (dataset.parent, early)]
    assert "see different steps" in run("mpiexec", *ranks[0], ":", *ranks[1], status=1).stderr
    assert not copy.exists()


def test_some_fields_steps_and_samples(dataset, copy, steps):
    part = ["--steps", "10:12:2", "--box", "3,4,5,60,30,18", "--stride", "2,1,4"]
    convert(dataset, copy, "--field", "data", "--field", "2*data", *part)
    assert (list(fields(copy)), times(copy)) == (["data", "2*data"], {10: 0.5, 12: 2})
    cuts = (slice(8, 18, 4), slice(4, 30), slice(4, 60, 2))
    assert_same(read(copy, "--step", 12), steps[2][cuts])
    assert_same(read(copy, "--step", 12, field="2*data"), 2 * steps[2][cuts].astype("f8"))
    assert_positions(copy, *(axis[cut] for axis, cut in zip(positions(dataset), cuts[::-1], strict=True)))


def test_a_level_under_a_new_number(dataset, copy, steps):
    convert(dataset, copy, "--level", 11, "--steps", 11, "--step", 0, "--field", "data")
    assert times(copy) == {0: 1}
    assert_same(read(copy), at_level(steps[1], info(dataset)["template"], 11))
    for options, cause in [("--steps=5", "none of the steps"), ("--box=0,0,0,71,1,1", "outside"), ("--field=x", "x")]:
        assert cause in error_line("idx", "convert", dataset, "other.idx", options)
    assert "for IDX input" in error_line("idx", "convert", "input0.npy", "other.idx", "--level", 2, status=2)


def test_never_written_samples_stay_known(dataset, copy):
    array = noise((32, 32, 32))
    arrays.convert(dataset, [array], "--set", "drop_levels=3", *SMALL_BLOCKS)
    assert "--missing" in error_line("idx", "convert", dataset, copy)
    assert not copy.exists()
    count = f"{array.size * 7 // 8} samples of 'data' were never written"
    assert count in convert(dataset, copy, "--missing", "coarser", ranks=2)
    assert count in info(copy)["attributes"]["conversion"]
    assert_same(read(copy), read(dataset, "--missing", "coarser"))
    assert convert(dataset, "stored.idx", "--stride", "2,2,2") == ""


def test_damaged_samples_stay_known(dataset, copy):
    array = noise((16, 16, 16))
    arrays.convert(dataset, [array, array], *SMALL_BLOCKS)
    damage_first_block(sorted(step_folder(dataset, 1).glob("*.bin"))[-1])
    assert "--damaged fill" in error_line("idx", "convert", dataset, copy)
    assert not copy.exists() and not copy.with_suffix("").exists()
    assert "256 samples of 'data' were damaged" in convert(dataset, copy, "--damaged", "fill")
    assert np.count_nonzero(read(copy, "--step", 1) != array) == 256

    step_folder(dataset, 1).rename("archived")
    assert "--steps" in error_line("idx", "convert", dataset, "other.idx")
    assert convert(dataset, "other.idx", "--steps", 0) == ""


def test_a_lossy_source_is_named(dataset, copy):
    arrays.convert(dataset, [noise((32, 32, 32))], "--set", "codec=zfp:tolerance=0.1", *SMALL_BLOCKS)
    assert "errors of up to" in convert(dataset, copy)
    assert_same(read(copy), read(dataset))


@pytest.mark.parametrize("name", ["ov_3d_origin", "ov_3d_multi_time", "ov_3d_partial", "pidx_4rank_irregular"])
def test_other_writers_datasets(dataset, copy, shared_dir, name):
    source = min((shared_dir / "corpus" / name).glob("*.idx"))
    assert ("never written" in convert(source, copy)) == (name == "ov_3d_partial")
    assert times(copy) == times(source)
    for field in fields(source):
        run("idx", "read", source, "--field", field, "--step", "last", "--out", "expected.npy")
        assert_same(read(copy, "--step", "last", field=field), np.load("expected.npy"))
