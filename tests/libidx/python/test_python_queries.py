"""find, probe, histogram, summary and watch, against numpy."""

import signal
import subprocess
import sys

import numpy as np
import pytest
from samples import SHAPE, STEPS, pressure, store, velocity
from support.programs import stop

import libidx
from libidx import SampleState


@pytest.fixture(scope="module")
def data(run_path):
    return libidx.open(run_path)


def test_find_gives_indices_into_the_array(data):
    highest = data["pressure"].find("max").matches
    assert [match.step for match in highest] == sorted(STEPS, key=lambda step: -pressure(step).max())
    for match in highest:
        assert match.value == pressure(match.step)[match.index] == pressure(match.step).max()

    below = data["velocity"].at(10).find("below", -32700, component=1)
    assert [list(match.index) for match in below.matches] == np.argwhere(velocity(10)[..., 1] < -32700).tolist()
    assert below.matches and not below.truncated and type(below.matches[0].value) is int
    assert data["pressure"].find("above", 0, limit=5).truncated
    assert data["pressure"].find("nan").matches == []


@pytest.mark.parametrize("arguments", [("above",), ("max", 1), ("largest",)])
def test_find_refuses_what_makes_no_sense(data, arguments):
    with pytest.raises(libidx.InvalidArgumentError):
        data["pressure"].find(*arguments)


def test_probe_goes_through_steps_and_points(data):
    history = data["pressure"].probe((3, -1, 7))
    assert history.steps == data.steps
    assert history.values.tolist() == [pressure(step)[3, -1, 7] for step in STEPS]

    points = np.random.default_rng(0).integers(0, SHAPE, (50, 3))
    assert data["velocity"].at(25).probe(points).values.tolist() == [velocity(25)[*points.T].tolist()]
    assert data["velocity"].probe(points, steps=[0, 25]).values.shape == (2, 50, 3)
    with pytest.raises(IndexError):
        data["pressure"].probe((0, 0, 45))


def test_probe_masks_what_was_not_stored(path):
    store(path, pressure(0), drop_levels=3)
    points = [(2, 2, 2), (3, 3, 3)]
    probe = libidx.open(path)["f"].probe(points)
    assert probe.values.tolist() == [[pressure(0)[2, 2, 2], None]]
    assert probe.states.tolist() == [[SampleState.COMPLETE, SampleState.COARSER]]
    assert "never written" in probe.problems[0]
    assert libidx.open(path, missing="coarser")["f"].probe(points).values.tolist() == [[pressure(0)[2, 2, 2]] * 2]


def test_a_line_is_given_in_physical_positions(data):
    assert data.samples_along((2, 3, 7), (4, 3, 7)).tolist() == [[2, 4, x] for x in range(2, 7)]
    assert data.samples_along((-9, 0, 0), (-8, 0, 0)).shape == (0, 3)


def test_a_line_follows_the_coordinates_of_a_mirrored_axis(path):
    geometry = libidx.Geometry(to_world=[[1, 0, 0, 0], [0, -1, 0, 2], [0, 0, -1, -10]])
    with libidx.Writer(path, (3, 5, 4), [libidx.Field("f")], geometry=geometry) as writer, writer.begin_step(0) as step:
        step.put("f", np.zeros((3, 5, 4), np.float32))
    data = libidx.open(path)
    assert data.coordinates["y"].tolist() == [2, 1, 0, -1, -2]
    assert data.samples_along((1, 2, -12), (1, 1, -12)).tolist() == [[2, 0, 1], [2, 1, 1]]
    assert data.samples_along((1, -2), (2, -2)).tolist() == [[0, 4, 1], [0, 4, 2]]


def test_histogram_agrees_with_numpy(data):
    values = pressure(10).astype(float)
    histogram = data["pressure"].at(10).histogram(16)
    counts, edges = np.histogram(values, 16)
    np.testing.assert_array_equal(histogram.counts, counts)
    np.testing.assert_allclose(histogram.edges, edges)

    part = data["pressure"].at(10).histogram(4, (-1, 1), box=np.s_[2:9, :, -10:])
    np.testing.assert_array_equal(part.counts, np.histogram(values[2:9, :, -10:], 4, (-1, 1))[0])
    assert (part.below, part.above) == ((values[2:9, :, -10:] < -1).sum(), (values[2:9, :, -10:] > 1).sum())

    coarse = data["pressure"].at(10).histogram(most_samples=1000)
    assert coarse.counts.sum() == values[*(slice(None, None, stride) for stride in coarse.stride)].size <= 1000
    with pytest.raises(libidx.InvalidArgumentError, match="without a step"):
        data["pressure"].at(10).histogram(box=np.s_[::2])


def test_summary_has_the_stored_totals(data):
    summary = data["velocity"].at(0).summary()
    assert not summary.estimated
    for totals, values in zip(summary.components, np.moveaxis(velocity(0), -1, 0), strict=True):
        assert totals == libidx.Totals(values.min(), values.max(), values.sum(), 0, 0)
    assert data.at(0).summary().fields["pressure"].totals.max == pressure(0).max()


def test_a_vector_keeps_its_totals_when_a_later_step_gives_it_units(path):
    for number, units in enumerate(["", "m/s"]):
        fields = [libidx.Field("v", "int16", 3, units=units)]
        writer = libidx.Writer(path, velocity(0).shape[:3], fields, existing="append")
        with writer, writer.begin_step(number) as step:
            step.put("v", velocity(0))
    array = libidx.open(path)["v"]
    assert array.at(0).summary().components == array.at(1).summary().components


def test_watch_tells_of_each_kind_of_change(path):
    data = libidx.open(store(path, pressure(0)))
    assert [changes.committed for changes in data.watch(existing=True, timeout=0.5)] == [data.steps]
    watch = data.watch(timeout=60)
    store(path, pressure(1), step=1)
    assert next(watch) == libidx.StepChanges([data.steps[1]], [], [])
    store(path, pressure(2))
    assert next(watch) == libidx.StepChanges([], [data.steps[0]], [])
    assert libidx.remove_steps(path, 1, 9) == [1]
    assert next(watch) == libidx.StepChanges([], [], [1])


def test_an_interrupt_ends_a_watch(run_path):
    script = "import sys, libidx\nfor _ in libidx.open(sys.argv[1]).watch(existing=True): print(flush=True)"
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    restore = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    with subprocess.Popen([sys.executable, "-c", restore + script, run_path], **streams) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
        finally:
            stop(process)
