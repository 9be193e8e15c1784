"""OpenVisus, the format's reference reader, against what we write."""

import numpy as np
import pytest
from support.arrays import SMALL_BLOCKS, TYPES, assert_same, assert_visus_reads, convert, info, noise, read, strict_json
from support.programs import run

SHAPE = (19, 37, 50)


@pytest.mark.parametrize("codec", ["none", "lz4", "zip"])
@pytest.mark.parametrize("layout", ["row-major", "hz"])
@pytest.mark.parametrize("blocks", [[], SMALL_BLOCKS], ids=["default", "small"])
@pytest.mark.parametrize("shape", [SHAPE, (1, 130, 75), (9, 20, 33, 3)])
def test_codecs_layouts_and_levels(visus, dataset, codec, layout, blocks, shape):
    # Half of it compresses well, and half does not.
    array = noise(shape)
    array[:, : shape[1] // 2] = array[:, : shape[1] // 2].round()
    convert(dataset, [array], "--set", f"codec={codec}", "--set", f"layout={layout}", *blocks)
    assert_visus_reads(visus, dataset, array, coarse=True)


def test_every_type_as_fields_from_three_ranks(visus, dataset):
    arrays = [noise((41, 70, 67), dtype) for dtype in TYPES]
    convert(dataset, arrays, *(f"--field=of_{dtype}" for dtype in TYPES), ranks=3)
    for dtype, array in zip(TYPES, arrays, strict=True):
        assert_visus_reads(visus, dataset, array, f"of_{dtype}", coarse=True)


def test_steps_with_gaps(visus, dataset):
    arrays = {step: noise(SHAPE, seed=step) for step in [3, 4, 10, 20, 30, 1001, 7]}
    for step, array in arrays.items():
        convert(dataset, [array], "--step", step)
    run("idx", "remove", dataset, "--steps", "20")
    del arrays[20]
    arrays[4] = -arrays[4]
    convert(dataset, [arrays[4]], "--step", "4", "--overwrite")
    assert list(visus.LoadDataset(str(dataset)).getTimesteps()) == sorted(arrays)
    for step, array in arrays.items():
        assert_visus_reads(visus, dataset, array, step=step)


@pytest.mark.parametrize("blocks", [[], SMALL_BLOCKS], ids=["default", "small"])
@pytest.mark.parametrize("added", [1, 31])
def test_fields_added_later(visus, dataset, blocks, added):
    old = noise(SHAPE)
    convert(dataset, [old], *blocks)
    late = {f"late{number}": noise(SHAPE, seed=number + 1) for number in range(added)}
    convert(dataset, list(late.values()), "--step", "1", *(f"--field={name}" for name in late))
    assert_visus_reads(visus, dataset, old)
    assert_visus_reads(visus, dataset, np.zeros_like(old), step=1)
    for name, array in late.items():
        assert_visus_reads(visus, dataset, array, name, step=1)
        assert_visus_reads(visus, dataset, np.zeros_like(old), name, step=0)


def test_fields_past_the_room_in_old_tables_are_hidden(visus, dataset):
    old = noise(SHAPE)
    convert(dataset, [old])
    late = {f"late{number}": noise(SHAPE, seed=number + 1) for number in range(40)}
    convert(dataset, list(late.values()), "--step", "1", *(f"--field={name}" for name in late))
    described = info(dataset)
    assert not described["openvisus_readable"] and "first 32 fields" in described["openvisus_obstacle"]
    assert list(visus.LoadDataset(str(dataset)).getFields()) == ["data", *list(late)[:31]]
    assert_visus_reads(visus, dataset, old)
    assert_visus_reads(visus, dataset, late["late30"], "late30", step=1)
    assert_visus_reads(visus, dataset, np.zeros_like(old), "late30", step=0)
    assert_same(read(dataset, "--step", "1", field="late39"), late["late39"])


def test_awkward_names(visus, dataset):
    dataset = dataset.with_name("my run é 100%.idx")
    names = ["a b", "a_b", "H+", "Y(OH)", "(open", "v[0]", "température", "温度", "#1", "uncompressed", "min(3)", "u"]
    arrays = [noise((5, 6, 7), seed=seed) for seed in range(len(names))]
    convert(dataset, arrays, *(f"--field={name}" for name in names))
    assert [field["name"] for field in info(dataset)["fields"]] == names
    aliases = visus.LoadDataset(str(dataset)).getFields()
    for name, alias, array in zip(names, aliases, arrays, strict=True):
        assert_same(read(dataset, field=name), array)
        assert_visus_reads(visus, dataset, array, alias)


@pytest.mark.parametrize("codec", ["none", "lz4", "zip"])
@pytest.mark.parametrize("layout", ["row-major", "hz"])
@pytest.mark.parametrize("corner", [(0, 0, 0), (33, 21, 11)])
def test_blocks_that_openvisus_rewrites(visus, dataset, codec, layout, corner):
    array = noise(SHAPE)
    convert(dataset, [array, array], "--set", f"codec={codec}", "--set", f"layout={layout}", *SMALL_BLOCKS)
    x, y, z = corner
    patch = noise((4, 5, 6), seed=1) + 100
    visus.LoadDataset(str(dataset)).write(patch, x=x, y=y, z=z, time=1)
    changed = array.copy()
    changed[z : z + 4, y : y + 5, x : x + 6] = patch

    assert_same(read(dataset, "--step", "1"), changed)
    assert_same(read(dataset, "--step", "0"), array)
    assert [info(dataset, "--step", step)["fields"][0]["range"]["estimated"] for step in (0, 1)] == [False, True]
    assert "(estimated)" in run("idx", "info", dataset).stdout
    found = strict_json(run("idx", "find", dataset, "--field", "data", "--max", "--json").stdout)
    assert found[0]["value"] == patch.max()
    assert "no checksum" in run("idx", "verify", dataset).stderr
