"""Arrays against numpy, and what they do about data that is not there."""

import os
import pickle
import shutil
import sys
import threading
import time

import numpy as np
import pytest
from keys import assert_slices_like
from samples import GEOMETRY, QUICK, SHAPE, SMALL, STEPS, pressure, store, store_as_another_writer, velocity
from support import arrays
from support.arrays import TYPES, assert_same, at_level, damage_first_block, noise, step_folder
from support.programs import run

import libidx


@pytest.fixture(scope="module")
def data(run_path):
    return libidx.open(run_path)


def test_scalars_and_vectors_slice_like_numpy(data):
    assert_slices_like(data["pressure"].at(10), pressure(10), 700)
    assert_slices_like(data.at(25)["velocity"], velocity(25), 700, seed=1)


@pytest.mark.parametrize("options", [{"layout": "hz"}, {"codec": "zip", "partitions": 4, "merge": False}])
def test_other_layouts_slice_like_numpy(path, options):
    assert_slices_like(libidx.open(store(path, pressure(1), **options))["f"], pressure(1), 150)


def test_two_dimensions_have_one_sample_in_z(path):
    image = noise((70, 33), "uint8")
    assert_slices_like(libidx.open(store(path, image))["f"], image[None], 200)


def test_expressions_slice_like_numpy(data):
    expected = pressure(0).astype(float) * velocity(0)[..., 2]
    assert_slices_like(data["pressure * velocity[2]"].at(0), expected, 100)


def test_another_writers_box_starts_at_index_zero(path):
    values = noise((9, 14, 20))
    data = libidx.open(store_as_another_writer(path, values, start=(5, 2, 3)))
    assert (data.shape, data.start, data.geometry.origin) == ((9, 14, 20), (3, 2, 5), (5, 2, 3))
    assert_slices_like(data["f"], values, 200)
    assert_same(data["f"][data.level(data.finest_level - 3)], values[1::2, ::2, 1::2])
    assert data["f"].find("max").matches[0].index == np.unravel_index(values.argmax(), values.shape)
    assert data["f"].probe((1, 2, -1)).values[0] == values[1, 2, -1]
    assert data.coordinates["x"].tolist() == list(range(5, 25))


@pytest.mark.parametrize("dtype", TYPES)
def test_it_reads_what_the_command_converted(path, dtype):
    values = noise((5, 6, 7, 2), dtype)
    arrays.convert(path, [values])
    assert_same(np.asarray(libidx.open(path)["data"]), values)


@pytest.mark.parametrize(
    "key", [(0, 0, 0, 0), (..., ...), 1.5, "x", [0.5], ([0], [1]), [19], [True, False], np.ones(SHAPE, bool), 2**80]
)
def test_a_bad_key_is_an_index_error(data, key):
    with pytest.raises(IndexError):
        data["pressure"].at(0)[key]


def test_an_array_has_numpys_attributes(data):
    array, model = data["velocity"].at(0), velocity(0)
    for name in ("shape", "dtype", "ndim", "size", "nbytes"):
        assert getattr(array, name) == getattr(model, name)
    assert len(array) == len(model)
    assert_same(np.stack(list(array)), model)
    assert_same(np.asarray(array, np.float64), model.astype(np.float64))
    assert np.max(array) == model.max()
    assert array[..., 1].base is None
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(array, copy=False)


def test_a_dataset_describes_itself(data):
    assert list(data) == ["pressure", "velocity"]
    assert "pressure" in data and "2 * pressure" not in data and data.get("density") is None
    assert data.fields["velocity"] == libidx.Field("velocity", "int16", 3, "m/s")
    assert [(step.number, step.time) for step in data.steps] == [(0, 0), (10, 2.5), (25, 6.25)]
    assert (data.shape, data.geometry) == (SHAPE, GEOMETRY)
    np.testing.assert_array_equal(data.coordinates["y"], 2 + 0.25 * np.arange(SHAPE[1]))
    assert data.at(10).summary().attributes == {"cycle": "70"}
    for level in range(data.finest_level + 1):
        assert_same(data["pressure"].at(0)[data.level(level)], at_level(pressure(0), data.template, level))


def test_a_step_must_be_chosen_among_several(data):
    with pytest.raises(ValueError, match=r"3 steps; choose one with \.at"):
        data["pressure"][0]
    assert [data["pressure"].at(step).step.number for step in ("first", np.int64(10), "last")] == list(STEPS)
    with pytest.raises(libidx.NotFoundError, match="step 11"):
        data["pressure"].at(11)
    with pytest.raises(libidx.InvalidArgumentError, match="'first' or 'last'"):
        data.at("newest")


def test_errors_are_typed_and_survive_pickling(data, path):
    with pytest.raises(KeyError, match="pressure") as raised:
        data["density"]
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy)) == (libidx.NotFoundError, raised.value.args[0])
    with pytest.raises(FileNotFoundError, match=r"data\.idx"):
        libidx.open(path)
    path.write_bytes(b"\xff\xfe no header")
    with pytest.raises((libidx.DamagedError, libidx.UnsupportedError), match=r"data\.idx"):
        libidx.open(path)
    with pytest.raises(libidx.InvalidArgumentError, match="'coarser'"):
        libidx.open(path, missing="zero")


def test_an_array_keeps_to_one_writing_of_its_step(path):
    data = libidx.open(store(path, pressure(1)))
    array = data["f"]
    store(path, pressure(2), step=1)
    assert_same(array[...], pressure(1))
    assert_same(array.at("last")[...], pressure(2))
    store(path, pressure(3))
    with pytest.raises(libidx.StaleError, match=r"\.at\(0\)"):
        array[0]
    assert_same(array.at(0)[...], pressure(3))


def test_only_the_blocks_of_the_key_are_read(path):
    array = libidx.open(store(path, pressure(0)))["f"]
    max(step_folder(path, 0).rglob("*.bin")).unlink()
    assert_same(array[::2, ::2, ::2], pressure(0)[::2, ::2, ::2])
    assert_same(array[[0, 4, 18], ::-1][:, -8:], pressure(0)[[0, 4, 18], 7::-1])
    with pytest.raises(libidx.DamagedError):
        array[...]


def test_never_written_samples_are_an_error_unless_asked_for(path):
    store(path, pressure(0), drop_levels=3)
    with pytest.raises(libidx.NeverWrittenError):
        libidx.open(path)["f"][...]
    for missing in ("coarser", "fill"):
        with pytest.warns(libidx.DataWarning, match="never written") as caught:
            values = libidx.open(path, missing=missing)["f"][...]
        assert caught[0].filename == __file__
        assert_same(values, arrays.read(path, "--missing", missing, field="f"))
    expected = np.full(SHAPE, libidx.SampleState.COARSER)
    expected[::2, ::2, ::2] = libidx.SampleState.COMPLETE
    np.testing.assert_array_equal(libidx.open(path)["f"].states(), expected)


def test_another_writers_gaps_are_filled_with_a_warning(path):
    store_as_another_writer(path, noise((8, 16, 16)), keep=lambda block: block < 4)
    with pytest.warns(libidx.DataWarning, match="never written"):
        values = libidx.open(path)["f"][...]
    assert_same(values[..., ::2], noise((8, 16, 16))[..., ::2])
    assert not values[..., 1::2].any()


def test_damage_is_an_error_unless_salvaged(path):
    store(path, pressure(0))
    damage_first_block(max(step_folder(path, 0).rglob("*.bin")))
    with pytest.raises(libidx.DamagedError, match=r"\.bin"):
        libidx.open(path)["f"][...]
    array = libidx.open(path, damaged="fill")["f"]
    with pytest.warns(libidx.DataWarning, match="damaged"):
        values = array[...]
    lost = array.states() == libidx.SampleState.DAMAGED
    assert 0 < lost.sum() <= 256
    assert_same(values, np.where(lost, np.float32(0), pressure(0)))
    assert len(libidx.verify(path).damage) == 1
    shutil.rmtree(step_folder(path, 0))
    with pytest.raises(libidx.OfflineError):
        libidx.open(path)["f"][0]


def test_zfp_chunks_decode_at_a_lower_rate(path):
    smooth = np.fromfunction(lambda z, y, x: np.sin(x / 9) + np.cos(y / 7) * z, SHAPE, dtype="float32")
    libidx.write(path, {"f": smooth}, options=QUICK | {"codec": "zfp:rate=16"})
    full, low = (libidx.open(path, rate=rate)["f"] for rate in (0, 2))
    assert abs(full[...] - smooth).max() < 1e-3 < abs(low[...] - smooth).max() < 2
    assert_slices_like(full, full[...], 100)


def test_a_path_may_be_relative_and_need_not_be_utf8(tmp_path, monkeypatch):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    monkeypatch.chdir(folder)
    libidx.write("a.idx", {"température °C": pressure(0)}, options=SMALL)
    array = libidx.open("a.idx")["température °C"]
    monkeypatch.chdir(tmp_path)
    assert_same(pickle.loads(pickle.dumps(array))[...], pressure(0))


def test_reading_and_committing_release_the_gil(path):
    """With switching off, the other thread runs only while this one has let go of the GIL."""
    turns, ending = [], threading.Event()

    def count():
        while not ending.wait(1e-4):
            turns.append(None)

    def lets_others_run(call):
        before = len(turns)
        call()
        return len(turns) > before

    values = np.zeros((64, 128, 128))
    array = libidx.open(store(path, values), threads=1)["f"]
    writer = libidx.Writer(path, values.shape, existing="append", options=QUICK)
    steps = (writer.begin_step(number) for number in range(1, 100))
    interval, thread = sys.getswitchinterval(), threading.Thread(target=count)
    sys.setswitchinterval(1000)
    thread.start()
    try:
        time.sleep(0.01)
        assert not lets_others_run(lambda: sum(range(1_000_000)))
        assert any(lets_others_run(lambda: array[...]) for _ in range(100))
        assert any(step.put("f", values) or lets_others_run(step.commit) for step in steps)
    finally:
        ending.set()
        thread.join()
        sys.setswitchinterval(interval)
        writer.close()


def test_importing_loads_no_optional_part():
    script = "import sys, libidx; print(libidx.__version__, *sorted(sys.modules))"
    version, *modules = run(sys.executable, "-c", script).stdout.split()
    assert version in run("idx", "--version").stdout.split()
    assert not {"mpi4py", "xarray", "dask", "libidx_client", "sklearn"} & set(modules)
