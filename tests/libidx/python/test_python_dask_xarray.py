import pickle
import shutil

import dask.array
import numpy as np
import pytest
import xarray
from dask.base import tokenize
from samples import QUICK, SHAPE, STEPS, pressure, store, store_as_another_writer, velocity
from support.arrays import assert_same, noise, step_folder

import libidx


@pytest.mark.parametrize("scheduler", ["threads", "processes"])
def test_dask_computes_on_an_array(run_path, scheduler):
    lazy = dask.array.from_array(libidx.open(run_path)["velocity"].at(10), chunks=(8, 16, 45, 3))
    result = (lazy[::-2, [1, 30, 4]] // 2).compute(scheduler=scheduler, num_workers=2)
    assert_same(result, velocity(10)[::-2, [1, 30, 4]] // 2)


def test_dasks_own_chunks_follow_the_blocks(path):
    writer = libidx.Writer(path, (1000, 2000, 3000), [libidx.Field("f")], options=QUICK | {"bits_per_block": 15})
    with writer, writer.begin_step(0, partial=True) as step:
        step.put("f", pressure(0))
    array = libidx.open(path)["f"]
    assert np.prod(array.chunks) == 2**21
    lazy = dask.array.from_array(array)
    assert not np.remainder(lazy.chunksize, array.chunks).any()
    assert_same(lazy[:19, :37, :45].compute(), pressure(0))


@pytest.mark.parametrize("write", [store, store_as_another_writer])
def test_a_token_lasts_until_the_step_is_rewritten(path, write):
    write(path, noise((8, 8, 8)))
    token, pickled = tokenize(libidx.open(path)["f"]), pickle.dumps(libidx.open(path)["f"])
    assert token == tokenize(libidx.open(path)["f"]) == tokenize(pickle.loads(pickled))
    assert token not in (tokenize(libidx.open(path)["2 * f"]), tokenize(libidx.open(path, missing="coarser")["f"]))
    write(path, noise((8, 8, 8), seed=1))
    assert token != tokenize(libidx.open(path)["f"])
    with pytest.raises(libidx.StaleError):
        pickle.loads(pickled)[0]


def model():
    variables = {
        "pressure": (("time", "z", "y", "x"), [pressure(step) for step in STEPS]),
        "velocity": (("time", "z", "y", "x", "velocity_component"), [velocity(step) for step in STEPS]),
    }
    axes = {"z": 3 + 2.0 * np.arange(19), "y": 2 + np.arange(37) / 4, "x": 1 + np.arange(45) / 2}
    return xarray.Dataset(variables, {"time": np.divide(STEPS, 4), "step": ("time", list(STEPS)), **axes})


@pytest.mark.parametrize("arguments", [{}, {"engine": "libidx"}, {"chunks": {}}])
def test_xarray_opens_a_dataset_with_its_coordinates(run_path, arguments):
    opened = xarray.open_dataset(run_path, **arguments)
    assert (opened.pressure.attrs, opened.velocity.dtype) == ({"units": "Pa"}, np.int16)
    xarray.testing.assert_equal(pickle.loads(pickle.dumps(opened)), model())


@pytest.mark.parametrize(
    "key",
    [
        {"time": -1, "z": -1, "y": 0, "x": 3},
        {"time": [2, 0], "z": 1, "x": [40, 2, 2]},
        {"z": 3, "y": slice(None, None, -3), "velocity_component": [2, 0]},
        {"time": slice(0), "x": slice(5, 9)},
        {"time": 1, "y": [1, 5], "x": [7, 8, 44]},
        {axis: xarray.Variable("point", [1, 2, 0]) for axis in ("time", "z", "x")},
    ],
)
def test_xarray_indexes_lazily_as_it_does_in_memory(run_path, key):
    xarray.testing.assert_equal(xarray.open_dataset(run_path).isel(key), model().isel(key))


def test_xarray_reads_nothing_until_asked(path):
    for step in (3, 4):
        store(path, pressure(step), step)
    shutil.rmtree(step_folder(path, 3))
    opened = xarray.open_dataset(path, expressions={"twice": "2 * f"})
    assert (opened.time.values.tolist(), opened.twice.shape) == ([3, 4], (2, *SHAPE))
    np.testing.assert_array_equal(opened.twice.sel(time=4), 2 * pressure(4))
    with pytest.raises(libidx.OfflineError):
        opened.f.load()
    assert list(xarray.open_dataset(libidx.open(path).at(4), drop_variables="f").coords["step"]) == [4]


def test_xarray_decodes_dates_and_keeps_fields_that_are_named_like_coordinates(path):
    for step in range(2):
        arguments = {"step": step, "time": 1.5 * step, "attributes": {"time_units": "days since 2000-01-01"}}
        libidx.write(path, {"x": pressure(step)}, units={"x": "seconds"}, existing="append", options=QUICK, **arguments)
    opened = xarray.open_dataset(path)
    assert opened.time.values[1] == np.datetime64("2000-01-02T12")
    assert_same(opened.x_field.values[1], pressure(1))
    assert xarray.open_dataset(path, decode_times=False).time.attrs["units"] == "days since 2000-01-01"


def test_xarray_gives_a_mirrored_axis_the_worlds_coordinates(path):
    mirror = ((1, 0, 0, 0), (0, -1, 0, 5), (0, 0, 1, 0))
    geometry = libidx.Geometry((0, -55, 0), (1, 30, 1), to_world=mirror)
    libidx.write(path, {"row": np.arange(5.0).reshape(5, 1)}, geometry=geometry, options=QUICK)
    opened = xarray.open_dataset(path)
    assert opened.y.values.tolist() == [60, 30, 0, -30, -60]
    assert opened.row.sel(y=30).item() == 1


@pytest.mark.parametrize("source", [str, libidx.open])
def test_xarrays_tasks_change_when_a_step_is_rewritten(path, source):
    names = {xarray.open_dataset(source(store(path, pressure(seed))), chunks={}).f.data.name for seed in range(2)}
    assert len(names) == 2
