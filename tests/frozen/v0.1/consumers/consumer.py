"""Uses the Python package on 2 ranks. It writes python.idx, as test_frozen_consumers.py describes, and asks the same of
the files and of the server that wrote server.json."""

import pickle

import numpy as np
import pytest
import xarray
from mpi4py import MPI
from numpy.testing import assert_array_equal

import libidx

comm = MPI.COMM_WORLD
z, y, x = np.indices((4, 4, 6))


def heat(step):
    return (x + 16 * y + 256 * z + step).astype(np.float32)


def wind(step):
    return np.stack([x - y, y * z + step], axis=-1).astype(np.int16)


def write_steps():
    geometry = libidx.Geometry(
        origin=(0, -1, 2),
        spacing=(1, 0.5, 4),
        coordinates=(np.arange(7) ** 2, None, None),
        centring="cell",
        to_world=[[-1, 0, 0, 5], [0, 1, 0, 0], [0, 0, 1, 0]],
    )
    own, start, told = np.s_[2 * comm.rank : 2 * comm.rank + 2], (2 * comm.rank, 0, 0), []
    with libidx.Writer(
        "python.idx",
        shape=(4, 4, 6),
        fields=[libidx.Field("heat", "float32", units="K")],
        comm=comm,
        geometry=geometry,
        existing="replace",
        options={"codec": "zip", "bits_per_block": 4, "partitions": 2, "merge": False},
        config="options.toml",
        overrides=["sync=off"],
        on_commit=lambda path, report: told.append(report.step),
    ) as writer:
        writer.add_field(libidx.Field(name="wind", dtype=np.int16, components=2))
        for number in (0, 10, 20):
            with writer.begin_step(number, time=number / 4, attributes={"solver": "rk4"}, overwrite=True) as step:
                step.put("heat", np.asfortranarray(heat(number)[own]), start)
                step.put(field="wind", values=wind(number)[own], start=start)
            assert step.report.published and (step.report.sample_bytes, step.report.partitions) == (768, 2)
            assert step.report.seconds["total"] > 0 and step.report.warnings == []
        assert writer.wait() == [] and writer.remove_steps(0, 5) == [0]
        assert [entry.number for entry in writer.steps] == [10, 20] and writer.options["codec"] == "lz4"
    assert told == ([0, 10, 20] if comm.rank == 0 else [])
    assert libidx.merge_steps("python.idx", comm) == [10, 20]


def restart():
    sparse, all_wind = np.zeros((2, 4, 3), np.float32), 0 * wind(0)
    with libidx.ParallelReader("python.idx", comm, threads=1).begin_read("last", allow_lossy=True) as read:
        read.get("heat", sparse, stride=(3, 1, 2))
        read.get("wind", out=all_wind, start=(0, 0, 0))
    assert_array_equal(sparse, heat(20)[::3, :, ::2])
    assert_array_equal(all_wind, wind(20))
    assert read.report.filled_samples == 0 and libidx.verify("python.idx", comm).damage == []


def ask(data):
    assert (list(data), data.shape, data.start, data.finest_level) == (["heat", "wind"], (4, 4, 6), (0, 0, 0), 7)
    assert [(step.number, step.time, step.merged) for step in data.steps] == [(10, 2.5, True), (20, 5, True)]
    assert data.geometry.centring == "cell" and data.coordinates["x"][1] == 5 - 2.5
    array = data["heat"].at("first")
    assert (array.shape, array.dtype, array.size, array.step.number) == ((4, 4, 6), np.float32, 96, 10)
    for key in (np.s_[2], np.s_[::-1, 1:3, [0, 5]], data.level(4)):
        assert_array_equal(array[key], heat(10)[key])
    assert_array_equal(pickle.loads(pickle.dumps(array)), heat(10))
    assert_array_equal(data.at(20)["heat + wind[1]"], heat(20) + wind(20)[..., 1])
    assert (array.states(0) == libidx.SampleState.COMPLETE).all()
    summary = data.at(10).summary()
    assert (summary.state, summary.attributes, summary.fields["heat"].totals.max) == ("online", {"solver": "rk4"}, 831)
    assert array.summary().totals.sum == heat(10).sum()
    (match,) = data["heat"].find("above", 840, limit=5).matches
    assert (match.step, match.index, match.value) == (20, (3, 3, 5), 841)
    assert data["heat"].probe(match.index).values.tolist() == [831, 841]
    line = data.samples_along((4.5, -0.75, 4), (4.5, -0.75, 16))
    assert_array_equal(array.probe(line, steps=[10]).values[0], heat(10)[:, 0, 0])
    histogram = array.histogram(bins=2, range=(0, 512))
    assert (histogram.counts.tolist(), histogram.edges.tolist(), histogram.above) == ([24, 24], [0, 256, 512], 48)
    assert next(data.watch(existing=True, timeout=120)).committed == data.steps
    with pytest.raises(libidx.NotFoundError) as caught:
        data["absent"]
    assert isinstance(caught.value, KeyError) and isinstance(caught.value, libidx.Error)


def ask_files_and_server():
    ask(libidx.open("python.idx", missing="error", damaged="error", threads=2))
    with libidx.connect("server.json") as server:
        assert "python.idx" in server.list() and server.stats()["ranks"]
        ask(server.open("python.idx"))


def work_alone():
    with libidx.Writer("python_amr.idx", (2, 4), [libidx.Field("density", "int64")], refinement_ratios=[2]) as writer:
        step = writer.begin_step(0, resolution={"drop_levels": 0})
        step.put("density", [[1, 2]], refinement=0)
        step.put("density", [[3, 4], [5, 6]], (0, 2), refinement=1)
        step.commit()
    assert libidx.open("python_amr.idx")["density"][0].tolist() == [[1, 1, 3, 4], [1, 1, 5, 6]]
    assert libidx.remove_steps("python_amr.idx", 0, 0) == [0]
    libidx.write("once.idx", {"heat": heat(0)}, step=3, time=0.5, units={"heat": "K"})
    with pytest.raises(FileExistsError):
        libidx.write("once.idx", {"heat": heat(0)})
    run = xarray.open_dataset("once.idx", engine="libidx", expressions={"twice": "2 * heat"})
    assert run.heat.dims == ("time", "z", "y", "x") and run.heat.units == "K" and run.step.item() == 3
    assert_array_equal(run.twice.sel(time=0.5), 2 * heat(0))
    assert libidx.configured_options("any.idx", config="options.toml")["codec"] == "lz4"
    assert "codec" in [option.key for option in libidx.option_help()] and libidx.__version__


NAMES = """AlreadyExistsError Array BusyError CancelledError CommitReport Connection DamagedError DataWarning Dataset
DatasetNotFoundError FieldSummary FindResult Histogram InternalError InvalidArgumentError Match NeverWrittenError
OfflineError OptionHelp ParallelRead Probe ReadReport StaleError Step StepChanges StepEntry StepSummary StorageError
Totals UnauthenticatedError UnavailableError UnsupportedError VerifyReport"""

assert set(NAMES.split()) <= set(dir(libidx))
write_steps()
restart()
(ask_files_and_server, work_alone)[comm.rank]()
