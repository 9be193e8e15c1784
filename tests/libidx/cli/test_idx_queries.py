"""Expressions, probes, histograms and watches, against numpy."""

import subprocess

import numpy as np
import pytest
from support.arrays import SMALL_BLOCKS, assert_same, convert, damage_first_block, noise, read, step_folder, strict_json
from support.programs import command_line, error_line, run, stop

SHAPE = (9, 21, 40)
A = noise(SHAPE, seed=1)
RHO = np.abs(noise(SHAPE, "float64", seed=2))
COUNT = noise(SHAPE, "uint16", seed=3)
VELOCITY = noise((*SHAPE, 3), seed=4)
FIELDS = {"Y_OH": A, "Mass density, x": RHO, "λ": COUNT, "velocity": VELOCITY, "Y_OH*2": RHO}
a, count, velocity = (array.astype("float64") for array in (A, COUNT, VELOCITY))
speed = np.sqrt(velocity[..., 0] ** 2 + velocity[..., 1] ** 2 + velocity[..., 2] ** 2)


@pytest.fixture(scope="module")
def fields(tmp_path_factory):
    path = tmp_path_factory.mktemp("fields") / "run.idx"
    convert(path, list(FIELDS.values()), *SMALL_BLOCKS, *(word for name in FIELDS for word in ("--field", name)))
    return path


def ask(command, dataset, field, *options):
    return strict_json(run("idx", command, dataset, "--field", field, "--json", *options).stdout)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('Y_OH * "Mass density, x"', a * RHO),
        ("λ/3 - 1e-3 + Y_OH*.5", count / 3 - 1e-3 + a * 0.5),
        ("velocity[2]", velocity[..., 2]),
        ("mag(velocity)", speed),
        ("mag( 'Y_OH' )", np.abs(a)),
        (
            "Y_OH > 0 && λ <= 30000 ? velocity[ 0 ] : -pi",
            np.where((a > 0) & (count <= 30000), velocity[..., 0], -np.pi),
        ),
        ("max(Y_OH, floor(velocity[1]))", np.maximum(a, np.floor(velocity[..., 1]))),
        ("-λ**2", -(count**2)),
        ("Y_OH*2", RHO),
    ],
)
def test_expressions_equal_numpy(fields, expression, expected):
    np.testing.assert_array_equal(read(fields, field=expression), expected)
    assert_same(read(fields, "--stride", "4,2,3", field=expression), read(fields, field=expression)[::3, ::2, ::4])
    z, y, x = np.unravel_index(expected.argmax(), SHAPE)
    assert ask("find", fields, expression, "--max") == [{"step": 0, "position": [x, y, z], "value": expected.max()}]


def test_an_expression_keeps_nans(fields):
    actual = read(fields, field="min(1, log(Y_OH))")
    np.testing.assert_array_equal(np.isnan(actual), a < 0)
    np.testing.assert_allclose(actual[a > 0], np.minimum(1, np.log(a[a > 0])), rtol=1e-15)


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("Mass densty", "no field 'Mass densty'; choose one of 'Y_OH'"),
        ("Y_OH * Y_H2O", "no field 'Y_H2O'"),
        ("1 + 2", "no field"),
        ("velocity * 2", "is a vector"),
        ("velocity[3]", "[0] to [2]"),
        ("Y_OH = 1", "'=' is no operator"),
        ("rnd() + Y_OH", "unknown function; choose one of mag, abs"),
        ("(Y_OH + 1", "parenthesis"),
        ("Y_OH +", "ends early"),
        ("Y_OH * 1,5", "decimals with a point"),
        ("Y_OH * 1.2.3", "'1.2.3' is no number"),
        ("Y_OH Y_OH", "operator"),
        ('Y_OH + "λ', "quote"),
        ("atan2(Y_OH)", "number of arguments"),
        ("(" * 3000 + "Y_OH", "2000 characters"),
    ],
    ids=lambda text: text[:16],
)
def test_bad_expressions_name_the_cause(fields, expression, cause):
    assert cause in error_line("idx", "read", fields, "--field", expression, "--out", fields.parent / "no.npy")


def test_an_expression_of_a_missing_or_damaged_field_is_no_data(dataset):
    convert(dataset, [A, RHO], "--field", "a", "--field", "b", *SMALL_BLOCKS)
    convert(dataset, [A], "--field", "a", "--step", 1)
    assert "never written" in error_line("idx", "read", dataset, "--field", "a+b", "--step", 1, "--out", "x.npy")
    assert not read(dataset, "--step", 1, "--missing", "fill", field="a+b+1").any()
    damage_first_block(step_folder(dataset, 0) / "0000.bin")
    assert "damaged" in error_line("idx", "read", dataset, "--field", "a+b", "--step", 0, "--out", "x.npy")
    lost = read(dataset, "--step", 0, "--damaged", "fill", field="a") == 0
    assert 0 < lost.sum() < lost.size
    assert_same(read(dataset, "--step", 0, "--damaged", "fill", field="a+b"), np.where(lost, 0, a + RHO))
    assert ask("histogram", dataset, "a+b", "--step", 0)["missing"] == lost.sum()
    assert [(p["value"], p["state"]) for p in ask("probe", dataset, "a+b", "--at", "0,0,0")] == [
        (None, "damaged"),
        (None, "never written"),
    ]


def test_points_through_all_steps(dataset):
    steps = [noise(SHAPE, "int64", seed) for seed in range(3)]
    convert(dataset, steps, "--step", 5, "--time", "0.5,1,2", *SMALL_BLOCKS)
    step_folder(dataset, 6).rename(dataset.parent / "archive")
    points = [[int(n) for n in point] for point in np.random.default_rng(0).integers(0, SHAPE[::-1], (30, 3))]
    options = [word for point in points for word in ("--at", ",".join(map(str, point)))]
    assert ask("probe", dataset, "data", *options) == [
        {
            "step": step,
            "time": time,
            "position": [x, y, z],
            "value": None if step == 6 else int(steps[step - 5][z, y, x]),
            "state": "never written" if step == 6 else "complete",
        }
        for step, time in [(5, 0.5), (6, 1), (7, 2)]
        for x, y, z in points
    ]
    assert "outside the data" in error_line("idx", "probe", dataset, "--field", "data", "--at", "40,0,0")


@pytest.mark.parametrize(("ends", "count"), [("0,3,2,39,3,2", 40), ("30,20,8,2,0,0", 29), ("-40,-20,4,80,40,4", 40)])
def test_a_line_takes_the_nearest_samples(fields, ends, count):
    start, end = np.array(ends.split(","), float).reshape(2, 3)
    probed = ask("probe", fields, "velocity", f"--line={ends}")
    positions = np.array([point["position"] for point in probed])
    np.testing.assert_array_equal(np.diff(positions[:, 0]), np.full(count - 1, np.sign(end[0] - start[0])))
    on_line = start + np.outer((positions[:, 0] - start[0]) / (end[0] - start[0]), end - start)
    assert np.abs(positions - on_line).max() <= 0.5 + 1e-9
    assert [point["value"] for point in probed] == [VELOCITY[z, y, x].tolist() for x, y, z in positions]


@pytest.mark.parametrize(
    ("field", "options", "values"),
    [
        ("Y_OH", [], a),
        ("λ", ["--bins", 7], count),
        ("velocity", [], speed),
        ("velocity", ["--component", 1, "--range=-1,0.5"], velocity[..., 1]),
        ("Mass density, x", ["--log", "--box", "3,4,1,33,20,8"], RHO[1:8, 4:20, 3:33]),
        ("Y_OH*λ", ["--log"], a * count),
    ],
)
def test_histograms_equal_numpy(fields, field, options, values):
    histogram = ask("histogram", fields, field, *options)
    edges = np.array(histogram["edges"])
    gaps = np.diff(np.log(edges) if "--log" in options else edges)
    np.testing.assert_allclose(gaps, gaps[0])
    assert histogram["counts"] == np.histogram(values, edges)[0].tolist()
    assert (histogram["below"], histogram["above"]) == ((values < edges[0]).sum(), (values > edges[-1]).sum())
    if not options:
        assert (edges[0], edges[-1]) == (values.min(), values.max())


def test_a_coarse_histogram_of_awkward_values(dataset):
    values = np.full(SHAPE, 2.5, "float32")
    values[0, 0, 0], values[0, 0, 32], values[8, 16, 0] = np.nan, np.inf, -np.inf
    convert(dataset, [values])
    histogram = ask("histogram", dataset, "data", "--samples", 500)
    x, y, z = histogram["stride"]
    assert 125 < values[::z, ::y, ::x].size <= 500
    assert sum(histogram["counts"]) == values[::z, ::y, ::x].size - 3
    assert [histogram[key] for key in ("nans", "above", "below")] == [1, 1, 1]


def test_watch_reports_each_change(dataset):
    convert(dataset, [A], "--time", 0.5)
    command = command_line("idx", "watch", dataset, "--from-start", "--limit", 4)
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as watcher:
        try:
            assert watcher.stdout.readline() == "committed step 0 at time 0.5\n"
            convert(dataset, [A], "--step", 3)
            assert watcher.stdout.readline() == "committed step 3\n"
            convert(dataset, [A], "--overwrite")
            assert watcher.stdout.readline() == "replaced step 0\n"
            run("idx", "remove", dataset, "--steps", 3)
            assert watcher.stdout.readline() == "dropped step 3\n"
            assert watcher.wait(30) == 0
        finally:
            stop(watcher)
