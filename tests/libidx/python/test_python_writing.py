"""Writing from one process. The idx command reads the results."""

import sys

import numpy as np
import pytest
from samples import QUICK, SHAPE, SMALL, pressure, store, velocity
from support.arrays import TYPES, assert_same, info, noise, read
from support.programs import run

import libidx

FIELDS = [libidx.Field("f")]


def in_packed_record(array):
    records = np.zeros(array.shape, [("flag", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


LAYOUTS = {
    "fortran": np.asfortranarray,
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "ghosts": lambda array: np.pad(array, 2)[(slice(2, -2),) * array.ndim],
    "components first": lambda array: np.moveaxis(np.moveaxis(array, -1, 0).copy(), 0, -1),
    "every other": lambda array: np.repeat(array, 2, axis=2)[:, :, ::2],
    "unaligned": in_packed_record,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_arrays_may_lie_in_memory_in_any_way(path, layout):
    expected = {dtype: noise(SHAPE, dtype) for dtype in TYPES} | {"vector": noise((*SHAPE, 3), "float64")}
    libidx.write(path, {name: LAYOUTS[layout](array) for name, array in expected.items()}, options=SMALL)
    assert_same(read(path, field="vector"), expected["vector"])
    for name, array in libidx.open(path).items():
        assert_same(array[...], expected[name])


@pytest.mark.parametrize("layout", sorted(LAYOUTS.keys() - {"swapped"}))
def test_a_restart_fills_arrays_in_any_layout(run_path, layout):
    scalars, vectors = LAYOUTS[layout](np.zeros(SHAPE, "float32")), LAYOUTS[layout](np.zeros((4, 5, 6, 3), "int16"))
    with libidx.ParallelReader(run_path).begin_read("last") as restart:
        restart.get("pressure", scalars)
        restart.get("velocity", vectors, (1, 2, 3), stride=(2, 3, 4))
    assert_same(scalars.copy(), pressure(25))
    assert_same(vectors.copy(), velocity(25)[1:9:2, 2:17:3, 3:27:4])


def test_broadcast_arrays_lists_and_temporaries_are_taken(path):
    with (
        libidx.Writer(path, (40, 3), [libidx.Field("f", float)], options=QUICK) as writer,
        writer.begin_step(0) as step,
    ):
        step.put("f", np.broadcast_to(np.arange(3.0), (10, 3)))
        step.put("f", [[7.0, 8.0, 9.0]], (10, 0))
        for y in range(11, 40):
            step.put("f", np.full((1, 3), float(y)), (y, 0))
    assert read(path, field="f")[0].tolist() == [[0, 1, 2]] * 10 + [[7, 8, 9]] + [[y] * 3 for y in range(11, 40)]
    assert (step.report.step, step.report.published, step.report.sample_bytes) == (0, True, 960)


def test_geometry_is_in_the_order_x_y_z(path):
    turn = ((0, -1, 0, 5), (1, 0, 0, 6), (0, 0, 1, 7))
    geometry = libidx.Geometry((1, 0, 3), (2, 1, 4), (None, (0, 1, 3, 7), None), "cell", turn)
    libidx.write(path, {"f": np.zeros((2, 3, 4))}, geometry=geometry, time=0.5, units={"f": "K"}, options=QUICK)
    data = libidx.open(path)
    assert data.geometry == geometry
    assert {axis: at.tolist() for axis, at in data.coordinates.items()} == {
        "x": [2, 4, 6, 8],
        "y": [0.5, 2, 5],
        "z": [5, 9],
    }
    assert info(path)["fields"][0]["units"] == "K"


@pytest.mark.parametrize(
    ("values", "start", "message"),
    [
        (np.zeros(SHAPE), None, "float64, but the field is float32"),
        (np.zeros(SHAPE, complex), None, "complex128"),
        (np.zeros(5, "float32"), None, r"shape \(5,\)"),
        (np.zeros((*SHAPE, 2), "float32"), None, "components"),
        (pressure(0), (1, 0, 0), "outside the grid"),
        (pressure(0), (0, 0), "2 entries"),
        (pressure(0), (0.5, 0, 0), "integer"),
        (pressure(0)[1:], None, "cover"),
        (np.ma.masked_less(pressure(0), 0), None, "mask"),
    ],
)
def test_a_mistake_surfaces_in_the_commit_and_the_writer_goes_on(path, values, start, message):
    with libidx.Writer(path, SHAPE, FIELDS, options=QUICK) as writer:
        step = writer.begin_step(0)
        step.put("f", values, start)
        with pytest.raises(libidx.InvalidArgumentError, match=message):
            step.commit()
        with pytest.raises(libidx.InvalidArgumentError, match="has ended"):
            step.put("f", pressure(0))
        with writer.begin_step(1) as step:
            step.put("f", pressure(1))
        assert [entry.number for entry in writer.steps] == [1]


def test_an_exception_commits_nothing_and_frees_the_dataset(path):
    store(path, pressure(0))
    with pytest.raises(ZeroDivisionError), libidx.Writer(path, SHAPE, existing="append") as writer:  # noqa: SIM117
        with writer.begin_step(1) as step:
            step.put("f", pressure(1))
            raise ZeroDivisionError
    with pytest.raises(libidx.InvalidArgumentError, match="closed"):
        writer.begin_step(2)
    with libidx.Writer(path, SHAPE, existing="append") as second:
        assert [entry.number for entry in second.steps] == [0]
        with pytest.raises(libidx.BusyError):
            libidx.Writer(path, SHAPE, existing="append")


def test_nothing_is_overwritten_unasked(path):
    store(path, pressure(0))
    for arguments in ({}, {"existing": "append"}):
        with pytest.raises(FileExistsError):
            libidx.write(path, {"f": pressure(1)}, **arguments)
    libidx.write(path, {"g": velocity(0)}, existing="append", step=1, options=QUICK)
    assert_same(read(path, "--step", 0, field="f"), pressure(0))
    libidx.write(path, {"h": np.ones((2, 2))}, existing="replace", options=QUICK)
    assert list(libidx.open(path)) == ["h"]


def test_options_come_from_code_file_and_overrides(path, tmp_path):
    config = tmp_path / "idx.toml"
    config.write_text('codec = "zip"\nlayout = "hz"\n')
    options = {"codec": "lz4", "codec.f": "none", "sync": False, "log": tmp_path / "log"}
    with libidx.Writer(path, SHAPE, FIELDS, options=options, config=config, overrides=["layout=row-major"]) as writer:
        in_force = writer.options
    assert in_force == libidx.configured_options(path, options, config=config, overrides=["layout=row-major"])
    expected = {"codec": "zip", "codec.f": "none", "layout": "row-major", "sync": "off", "log": str(tmp_path / "log")}
    assert expected.items() <= in_force.items()
    assert {"codec", "async"} <= {help.key for help in libidx.option_help()}
    with pytest.raises(libidx.InvalidArgumentError, match="codec"):
        libidx.Writer(path, SHAPE, FIELDS, options={"codek": "lz4"})


def test_the_callback_hears_of_each_step_and_cannot_harm_it(path):
    heard = []

    def on_commit(dataset, report):
        heard.append((report.step, libidx.open(dataset)["f"].at(report.step)[0, 0, 0]))
        if report.step == 1:
            writer.remove_steps(0, 1)

    with libidx.Writer(path, SHAPE, FIELDS, options=QUICK, on_commit=on_commit) as writer:
        with writer.begin_step(0) as step:
            step.put("f", pressure(0))
        with pytest.warns(libidx.DataWarning, match="must not use the writer"), writer.begin_step(1) as step:
            step.put("f", pressure(1))
    assert heard == [(number, pressure(number)[0, 0, 0]) for number in (0, 1)]
    assert len(libidx.open(path).steps) == 2


def test_an_asynchronous_commit_lets_go_of_the_array(path):
    values = np.empty(SHAPE, "float32")
    with libidx.Writer(path, SHAPE, FIELDS, options=SMALL | {"async": True}) as writer:
        for number in range(4):
            values[...] = pressure(number)
            with writer.begin_step(number) as step:
                step.put("f", values)
        assert [(report.step, report.published) for report in writer.wait()] == [(n, True) for n in range(4)]
    for number in range(4):
        assert_same(libidx.open(path)["f"].at(number)[...], pressure(number))
    assert libidx.write(path, {"f": values}, existing="append", step=4, options={"async": True}).published


def test_a_script_that_forgets_to_close_loses_no_step(path):
    script = """import sys, numpy, libidx
writer = libidx.Writer(sys.argv[1], (64, 64, 64), [libidx.Field("f", float)], options={"async": True})
with writer.begin_step(0) as step:
    step.put("f", numpy.ones((64, 64, 64)))
"""
    assert run(sys.executable, "-c", script, path).stderr == ""
    assert libidx.open(path)["f"][...].sum() == 64**3


def test_amr_reads_as_the_finest_cell_that_covers_each_place(path):
    coarse, fine = noise((4, 6, 8)), noise((4, 8, 12), seed=1)
    writer = libidx.Writer(path, (8, 24, 32), FIELDS, refinement_ratios=[(4, 4, 2)], options=SMALL)
    with writer, writer.begin_step(0) as step:
        step.put("f", coarse, refinement=0)
        step.put("f", fine, (2, 4, 8), refinement=1)
    expected = coarse.repeat(2, 0).repeat(4, 1).repeat(4, 2)
    expected[2:6, 4:12, 8:20] = fine
    data = libidx.open(path)
    assert data.refinement_ratios == [(4, 4, 2)]
    assert_same(data["f"][...], expected)
    assert data["f"].probe((7, 23, 31)).values.tolist() == [coarse[-1, -1, -1]]


def test_steps_and_fields_have_resolutions_of_their_own(path):
    with libidx.Writer(path, SHAPE, FIELDS, options=SMALL) as writer:
        writer.add_field(libidx.Field("g"))
        regions = {"drop_levels": 6, "keep_box": [(0, 0, 0, 8, 4, 2), "40,30,16,45,37,19"]}
        with writer.begin_step(0, resolution={"drop_levels": 3}, field_resolutions={"g": regions}) as step:
            step.put("f", pressure(0))
            step.put("g", pressure(1))
        with writer.begin_step(1, partial=True) as step:
            step.put("f", pressure(0)[:5])
        with pytest.raises(libidx.InvalidArgumentError, match="no part of a resolution"):
            writer.begin_step(2, resolution={"codec": "lz4"})
    data = libidx.open(path)
    for step, field, key in [(0, "f", np.s_[::2, ::2, ::2]), (0, "g", np.s_[:2, :4, :8]), (1, "f", np.s_[:5])]:
        assert_same(data[field].at(step)[key], pressure("fg".index(field))[key])
        with pytest.raises(libidx.NeverWrittenError):
            data[field].at(step)[...]
    assert_same(data["g"].at(0)[16:, 30:, 40:], pressure(1)[16:, 30:, 40:])


def test_partitions_are_merged_later(path):
    store(path, pressure(0), partitions=4, merge=False)
    assert not libidx.open(path).steps[0].merged
    assert libidx.merge_steps(path) == [0]
    assert libidx.open(path).steps[0].merged
    report = libidx.verify(path)
    assert report.damage == [] and report.stored_bytes >= pressure(0).nbytes


def test_a_restart_refuses_lossy_data_and_arrays_that_it_cannot_fill(path):
    store(path, pressure(0), codec="zfp:tolerance=0.1")
    reader, out = libidx.ParallelReader(path), np.zeros(SHAPE, "float32")
    with pytest.raises(libidx.InvalidArgumentError, match="allow_lossy"), reader.begin_read(0) as restart:
        restart.get("f", out)
    for bad in (out.tolist(), np.broadcast_to(out, SHAPE), out.astype(out.dtype.newbyteorder())):
        with pytest.raises(libidx.InvalidArgumentError, match="out must be"), reader.begin_read(0) as restart:
            restart.get("f", bad)
    with reader.begin_read(0, allow_lossy=True) as restart:
        restart.get("f", out)
    assert 0 < abs(out - pressure(0)).max() <= 0.1
    assert restart.report.generation == reader.steps[0].generation == reader.dataset.steps[0].generation
