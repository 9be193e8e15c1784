"""State files, image sequences, regions and plots from idx-viewer's command line, with no display."""

import csv
import json
import shutil

import numpy as np
import pytest
from support.arrays import assert_same, convert, noise
from support.programs import error_line, run
from support.server import Server
from viewer.pictures import screenshot, slice_and_bar, without_display
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader

NAME = '=a<b>&"ω"'
STEPS = [noise((9, 30, 40), seed=step) for step in range(3)]
SMALL = ["--size", "320x240"]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "run.idx"
    for number, values in enumerate(STEPS):
        convert(path, [values], "--field", NAME, "--step", 10 * number, "--spacing", "0.5,1,2")
    return path


def viewer(*arguments, **options):
    return run("idx-viewer", *arguments, env=without_display(), **options)


def image_in(path):
    reader = vtkXMLImageDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_state_reopens_to_the_same_picture_after_a_move(dataset, tmp_path):
    shutil.copytree(dataset.parent, tmp_path / "here")
    choices = ["--step", 10, "--slice", "y=4", "--colour-map", "magma", "--scale", "symmetric_log", "--range", "-1,2"]
    state = ["--save-state", tmp_path / "here" / "state.json"]
    first = screenshot(tmp_path / "a.png", tmp_path / "here" / "run.idx", *choices, *SMALL, *state)
    (tmp_path / "here").rename(tmp_path / "there")
    np.testing.assert_array_equal(screenshot(tmp_path / "a.png", tmp_path / "there" / "state.json"), first)
    assert not np.array_equal(screenshot(tmp_path / "a.png", tmp_path / "there" / "state.json", "--step", 0), first)


def test_a_state_goes_with_the_next_server(dataset, tmp_path):
    with Server(dataset.parent, tmp_path) as server:
        viewer("--connect", server.connection_file, "--step", 0, "--save-state", tmp_path / "state.json")
    (tmp_path / "next").mkdir()
    with Server(dataset.parent, tmp_path / "next") as server:
        viewer(tmp_path / "state.json", "--connect", server.connection_file, "--export", tmp_path / "plane.npy")
    assert_same(np.load(tmp_path / "plane.npy"), STEPS[0][4:5])


def test_a_sequence_has_the_figure_of_each_step(dataset, tmp_path):
    viewer(dataset, *SMALL, "--steps", "0:20:20", "--screenshot", tmp_path / "film.png")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["film.0000.png", "film.0020.png"]
    for step in (0, 20):
        viewer(dataset, *SMALL, "--step", step, "--screenshot", tmp_path / "one.png")
        assert (tmp_path / "one.png").read_bytes() == (tmp_path / f"film.{step:04}.png").read_bytes()


def test_a_zoomed_slice_exports_what_is_in_view(dataset, tmp_path):
    state = tmp_path / "state.json"
    viewer(dataset, "--slice", "z=3", "--save-state", state)
    camera = {"position": [10, 12, 50], "focal_point": [10, 12, 6], "parallel": True, "parallel_scale": 4}
    edit(state, cameras={"z": camera})
    viewer(state, "--export", tmp_path / "part.vti")
    image = image_in(tmp_path / "part.vti")
    left, width = round(image.GetOrigin()[0] / 0.5), image.GetDimensions()[0]
    assert (image.GetOrigin()[1:], image.GetSpacing(), image.GetDimensions()[1:]) == ((8, 6), (0.5, 1, 2), (9, 1))
    assert left > 0 and 2 * left + width - 1 == 40
    values = vtk_to_numpy(image.GetPointData().GetArray(NAME)).reshape(9, width)
    assert_same(values, STEPS[2][3, 8:17, left : left + width])


def test_a_cropped_volume_exports_at_a_level(dataset, tmp_path):
    state = tmp_path / "state.json"
    viewer(dataset, "--mode", "volume", "--save-state", state)
    edit(state, crop={"lo": [2, 4, 0], "hi": [31, 20, 8]})
    viewer(state, "--export", tmp_path / "box.npy")
    assert_same(np.load(tmp_path / "box.npy"), STEPS[2][:8, 4:20, 2:31])
    viewer(state, "--export", tmp_path / "box.npy", "--level", 12)
    assert_same(np.load(tmp_path / "box.npy"), STEPS[2][:8:2, 4:20:2, 2:31:2])


@pytest.mark.parametrize("name", ["v.vti", "v.vtr"])
def test_an_export_is_that_of_idx_read(tmp_path, name):
    convert(tmp_path / "v.idx", [noise((1, 4, 5, 2), "int16")], "--field", "v", "--spacing", "0.5,1,2")
    viewer(tmp_path / "v.idx", "--export", tmp_path / name)
    run("idx", "read", tmp_path / "v.idx", "--field", "v", "--out", tmp_path / f"read-{name}")
    assert (tmp_path / name).read_bytes() == (tmp_path / f"read-{name}").read_bytes()


def test_plots_have_the_exact_values_under_a_name_that_stays_text(dataset, tmp_path):
    plots = ["--line-csv", "line.csv", "--history-csv", "history.csv", "--histogram-csv", "histogram.csv"]
    assert viewer(dataset, "--point", "7,0,5", "--line", "0,3,4,19.5,3,4", *plots, cwd=tmp_path).stderr == ""
    line, history, histogram = (rows_of(tmp_path / name) for name in plots[1::2])
    assert_same(np.array([row[f"'{NAME}"] for row in line], np.float32), STEPS[2][2, 3])
    assert [float(row["distance"]) for row in line] == [0.5 * x for x in range(40)]
    assert [(int(row["step"]), np.float32(row[f"'{NAME}"])) for row in history] == [
        (10 * number, values[5, 0, 7]) for number, values in enumerate(STEPS)
    ]
    edges = [float(row[f"'{NAME} from"]) for row in histogram] + [float(histogram[-1][f"'{NAME} to"])]
    assert (edges[0], edges[-1]) == (STEPS[2].min(), STEPS[2].max())
    assert [int(row["count"]) for row in histogram] == np.histogram(STEPS[2], edges)[0].tolist()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--export", "out.raw"], 2, ".vtr or .npy"),
        (["--export", "out.npy", "--level", "99"], 1, "level"),
        (["--export", "out.npy", "--line-csv", "out.csv"], 2, "--line"),
        (["--history-csv", "out.csv", "--point", "40,0,0"], 1, "outside"),
        (["--line-csv", "out.csv", "--line", "-9,0,0,-5,0,0"], 1, "misses the data"),
        (["--screenshot", "out.png", "--steps", "1:9"], 1, "--steps"),
        (["--screenshot", "out.png", "--slice", "z=9"], 1, "from 0 to 8"),
        (["--screenshot", "out.png", "--slice", "w=1"], 2, "--slice"),
        (["--screenshot", "out.png", "--range", "2,1"], 2, "--range"),
        (["--screenshot", "out.png", "--colour-map", "jet"], 1, "viridis"),
        (["--screenshot", "out.png", "--ram-budget", "1MiB"], 2, "at least 64"),
        (["--save-state", "absent/out.json"], 1, "absent"),
    ],
)
def test_a_mistake_gives_one_line_and_no_file(dataset, tmp_path, arguments, status, words):
    assert words in error_line("idx-viewer", dataset, *arguments, status=status, cwd=tmp_path, env=without_display())
    assert list(tmp_path.iterdir()) == []


@pytest.fixture(scope="module")
def ocean(tmp_path_factory):
    """80 x 60 degrees, and 6000 m thick. `even.idx` has the same samples in the proportions that suit a picture."""
    folder = tmp_path_factory.mktemp("ocean")
    values = noise((60, 30, 80))
    convert(folder / "ocean.idx", [values], "--spacing", "1,2,100", "--origin", "0,0,20000")
    convert(folder / "even.idx", [values], "--spacing", "1,2,0.5", "--origin", "0,0,100")
    return folder


def test_a_needle_is_drawn_in_proportions_that_can_be_seen(ocean, tmp_path):
    def plane(*arguments):
        return slice_and_bar(screenshot(tmp_path / "a.png", *arguments, "--slice", "y=7", "--size", "900x400"))[0]

    expected = plane(ocean / "even.idx")
    assert expected.shape[1] / expected.shape[0] == pytest.approx(80 / 30, rel=0.02)
    np.testing.assert_allclose(plane(ocean / "ocean.idx", "--save-state", tmp_path / "state.json"), expected, atol=2)
    assert json.loads((tmp_path / "state.json").read_text())["exaggeration"] == pytest.approx([1, 1, 0.005])
    np.testing.assert_allclose(plane(tmp_path / "state.json"), expected, atol=2)
    with Server(ocean, tmp_path) as server:
        np.testing.assert_allclose(plane("--connect", server.connection_file, "ocean.idx"), expected, atol=2)
    square = plane(ocean / "ocean.idx", "--exaggerate", "75,1,1")
    assert square.shape[1] / square.shape[0] == pytest.approx(1, rel=0.02)


def test_the_legend_says_that_a_picture_is_not_to_scale(ocean, tmp_path):
    def ink_in_legend(name):
        picture = screenshot(tmp_path / "a.png", ocean / name, "--slice", "y=7", "--size", "900x400")
        return np.count_nonzero(np.diff(picture[:, -100:], axis=1).any(axis=2))

    assert ink_in_legend("ocean.idx") > ink_in_legend("even.idx") + 200


def test_an_exaggeration_changes_no_exported_number(ocean, tmp_path):
    for name, factors in [("true", "1,1,1"), ("drawn", "2,1,0.0078125")]:
        files = ["--line-csv", tmp_path / f"{name}.csv", "--export", tmp_path / f"{name}.vti"]
        viewer(
            ocean / "ocean.idx", "--exaggerate", factors, "--slice", "y=7", "--line", "3,14,20100,70,14,25000", *files
        )
    assert rows_of(tmp_path / "drawn.csv") == rows_of(tmp_path / "true.csv")
    assert (tmp_path / "drawn.vti").read_bytes() == (tmp_path / "true.vti").read_bytes()
    assert image_in(tmp_path / "drawn.vti").GetSpacing() == (1, 2, 100)
