"""Each kind of dataset that libidx/frozen/v1 lacks must read whole, and take further steps."""

import shutil

import numpy as np
import pytest
from formulas import DATA, SHAPE, TYPES, extremes, ramp, terraces, wind

import libidx


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(DATA, tmp_path.resolve() / "data")


def opened(path, **options):
    assert libidx.verify(path).damage == []
    return libidx.open(path, **options)


def assert_bits(array, expected):
    values = np.asarray(array)
    assert (values.dtype, values.shape) == (expected.dtype, expected.shape)
    assert values.tobytes() == expected.tobytes()


def append(path, field, values, step=100, **options):
    libidx.write(path, {field: values}, step=step, existing="append", **options)
    assert_bits(opened(path)[field].at(step), values)


def test_a_stretched_rotated_grid_of_cells_with_attributes_and_odd_names(data):
    path, field = data / "50% stretched.idx", "\N{GREEK SMALL LETTER RHO} (gas)"
    append(path, field, ramp(1))
    dataset = opened(path)
    assert_bits(dataset[field].at(7), ramp())
    assert dataset.fields[field].units == "kg/m³"
    assert (dataset.steps[0].number, dataset.steps[0].time) == (7, 1.5)
    assert dataset.at(7).summary().attributes == {"solver": "rk4", "note": 'två\n"rader"'}
    assert dataset.geometry.centring == "cell"
    np.testing.assert_array_equal(dataset.geometry.to_world, [[0, -1, 0, 10], [1, 0, 0, 20], [0, 0, 1, 30]])
    lines = np.arange(12) ** 2 / 4
    np.testing.assert_array_equal(dataset.coordinates["x"], (lines[:-1] + lines[1:]) / 2)
    np.testing.assert_array_equal(dataset.coordinates["y"], -1 + 0.5 * (np.arange(9) + 0.5))
    np.testing.assert_array_equal(dataset.coordinates["z"], 2 + 4 * (np.arange(5) + 0.5))


def test_every_type_in_two_dimensions(data):
    dataset = opened(data / "types_2d.idx")
    assert list(dataset) == TYPES
    for name in TYPES:
        values = extremes(name)
        assert_bits(dataset[name], values)
        (match,) = dataset[name].find("max").matches
        assert match.value == values[match.index] == np.nanmax(values)
        totals = dataset[name].summary().totals
        assert totals.nans == totals.infinities == name.startswith("float")


def test_steps_that_were_removed_and_replaced_and_a_field_that_came_later(data):
    append(data / "history.idx", "wind", wind(100))
    dataset = opened(data / "history.idx")
    assert [(step.number, step.time) for step in dataset.steps] == [(0, 0), (10, 2.5), (40, 10), (100, None)]
    for step, offset in [(0, 0), (10, 5000), (40, 40)]:
        assert_bits(dataset["heat"].at(step), ramp(offset))
        totals = dataset["heat"].at(step).summary().totals
        assert (totals.min, totals.max, totals.sum) == (offset, offset + 1162, ramp(offset).sum(dtype=float))
    assert_bits(dataset["wind"].at(40), wind(40))
    with pytest.raises(libidx.NeverWrittenError):
        dataset["wind"].at(10)[:]
    assert (dataset.geometry.origin, dataset.geometry.spacing) == ((1, 2, 3), (0.5, 0.25, 2))


def test_more_fields_than_the_first_table_had_room_for(data):
    dataset = opened(data / "many_fields.idx")
    assert list(dataset) == [f"f{i}" for i in range(34)]
    assert_bits(dataset["f0"].at(0), np.zeros((1, 2, 2), np.uint8))
    for i in (0, 31, 32, 33):
        assert_bits(dataset[f"f{i}"].at(1), np.arange(i, i + 4, dtype=np.uint8).reshape(1, 2, 2))


def test_dropped_levels(data):
    coarse = ramp()[::2, ::2, ::2]
    heat = opened(data / "dropped.idx")["heat"]
    assert_bits(heat[::2, ::2, ::2], coarse)
    assert heat.summary().level_shares == [1] * 9 + [0] * 3
    with pytest.raises(libidx.NeverWrittenError):
        heat[1, 1, 1]
    with pytest.warns(libidx.DataWarning):
        covered = libidx.open(data / "dropped.idx", missing="coarser")["heat"][:]
    assert_bits(covered, coarse.repeat(2, 0).repeat(2, 1).repeat(2, 2)[: SHAPE[0], : SHAPE[1], : SHAPE[2]])


def test_merged_partitions_with_their_own_pages_of_ranges(data):
    height = opened(data / "merged.idx")["height"]
    assert_bits(height, terraces())
    assert not height.summary().estimated
    assert [(match.index, match.value) for match in height.find("above", 7).matches] == [((37, 51, 99), 200)]


def test_a_writer_that_was_killed_just_after_it_replaced_a_step(data):
    path = data / "killed.idx"
    assert_bits(opened(path)["heat"], ramp(1000))
    append(path, "heat", ramp(1))
    assert_bits(opened(path)["heat"].at(0), ramp(1000))
    assert sorted(entry.name for entry in (data / "killed").glob("time*")) == ["time000000000", "time000000100"]


def test_files_on_targets(data):
    """Its paths are absolute, so they are kept with a mark for the folder, and its links as text."""
    root = data / "on_targets"
    for path in [*root.rglob("*.link"), *root.rglob("targets.libidx"), *root.rglob("owner.libidx")]:
        path.write_text(path.read_text().replace("@ROOT@", str(root)))
    for path in list(root.rglob("*.link")):
        path.with_suffix("").symlink_to(path.read_text())
        path.unlink()
    assert_bits(opened(root / "run.idx")["heat"], ramp())
    append(root / "run.idx", "heat", ramp(1), step=0, overwrite=True)
    assert [*(root / "fast").iterdir(), *(root / "slow").iterdir()] == []
