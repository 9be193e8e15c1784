"""Datasets whose `to_world` mirrors or turns their grid."""

import csv
import json

import numpy as np
import pytest
from support.programs import run
from viewer.pictures import screenshot, without_display

SIZE = np.array([21, 15, 9])  # Odd, so that the middle slices are the same from either end.
SPACING = np.array([0.5, 1, 2])
ORIGIN = np.array([10, -4, -30])
Z, Y, X = np.indices(SIZE[::-1])
VALUES = (np.exp(-((X - 15) ** 2 / 20 + (Y - 5) ** 2 / 12 + (Z - 5) ** 2 / 5)) + X * Y * Z / 4000).astype("<f4")
ROTATION = np.array([[0.36, 0.48, -0.8], [-0.8, 0.6, 0], [0.48, 0.64, 0.6]])
SIGNS = [(1, 1, -1), (-1, -1, 1), (-1, 1, 1)]


def scan(folder, values, steps, first):
    """A dataset whose sample (i, j, k) lies at first + (i, j, k) @ steps."""
    directions = " ".join(str(tuple(step)) for step in np.array(steps, float).tolist())
    header = ["NRRD0005", "type: float", "dimension: 3", "sizes: {} {} {}".format(*SIZE), "encoding: raw"]
    header += ["endian: little", "space: LPS", f"space directions: {directions}"]
    header += [f"space origin: {tuple(np.array(first, float).tolist())}", "", ""]
    folder.mkdir()
    (folder / "scan.nrrd").write_bytes("\n".join(header).encode() + values.tobytes())
    run("idx", "convert", folder / "scan.nrrd", folder / "scan.idx", "--set", "sync=off")
    return folder / "scan.idx"


def stored_with(folder, signs):
    """The same values at the same places, stored backwards along the axes that have a -1."""
    x, y, z = signs
    first = ORIGIN + (np.array(signs) < 0) * (SIZE - 1) * SPACING
    return scan(folder / f"{x}{y}{z}", VALUES[::z, ::y, ::x], np.diag(SPACING * signs), first)


def picture_of(dataset, **state):
    path = dataset.with_name("state.json")
    path.write_text(json.dumps({"idx_viewer_state": 1, "source": {"dataset": dataset.name}, **state}))
    return screenshot(dataset.with_name("picture.png"), path, "--size", "520x400")


def share_differing(a, b):
    return np.mean(np.abs(a - b).max(axis=2) > 12)


@pytest.mark.parametrize(
    "state",
    [{"layout": "linked"}, {"slice_pane": "oblique"}, {"slice_pane": "y", "exaggeration": [4, 1, 0.5]}],
    ids=["linked", "oblique", "exaggerated"],
)
def test_the_order_in_which_an_axis_is_stored_does_not_show(tmp_path, state):
    expected = picture_of(stored_with(tmp_path, (1, 1, 1)), **state)
    for signs in SIGNS:
        assert share_differing(picture_of(stored_with(tmp_path, signs), **state), expected) < 0.002, signs


def test_a_turned_grid_keeps_its_handedness_and_says_which_frame_it_is_in(tmp_path):
    def pane_and_legend(name, directions):
        dataset = scan(tmp_path / name, VALUES, directions * SPACING[:, None], ORIGIN)
        picture = picture_of(dataset, layout="volume", show_axes=False)
        return picture[:370, :408], picture[:370, 408:]

    plain, plain_legend = pane_and_legend("plain", np.eye(3))
    turned, legend = pane_and_legend("turned", ROTATION)
    swapped, _ = pane_and_legend("swapped", np.eye(3)[[1, 0, 2]])
    assert share_differing(plain, plain[:, ::-1]) > 0.02
    assert share_differing(turned, plain) < 0.002
    assert share_differing(swapped, plain[:, ::-1]) < 0.002
    assert share_differing(legend, plain_legend) > 0.01


@pytest.mark.parametrize("directions", [np.diag([-1, 1, -1]), ROTATION], ids=["mirrored", "turned"])
def test_a_line_is_given_and_written_in_the_world(tmp_path, directions):
    steps = directions * SPACING[:, None]
    dataset = scan(tmp_path / "scan", VALUES, steps, ORIGIN)
    samples = np.array([(3 + i, 2 + i, i) for i in range(9)])
    positions = ORIGIN + samples @ steps
    line = ",".join(map(str, positions[[0, -1]].ravel().tolist()))
    files = ["--line-csv", tmp_path / "line.csv"]
    run("idx-viewer", dataset, f"--line={line}", "--exaggerate", "1,3,0.5", *files, env=without_display())
    with (tmp_path / "line.csv").open() as file:
        rows = {tuple(int(row[key]) for key in "ijk"): row for row in csv.DictReader(file)}
    for sample, position in zip(samples, positions, strict=True):
        row = rows[tuple(sample)]
        assert [float(row[key]) for key in "xyz"] == pytest.approx(position)
        assert float(row["distance"]) == pytest.approx(np.linalg.norm(position - positions[0]), abs=1e-9)
        assert np.float32(row["data"]) == VALUES[tuple(sample[::-1])]
