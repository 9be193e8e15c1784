"""idx-viewer's command line, with no display."""

import os
import sys

import numpy as np
import pytest
from support.programs import error_line, run
from viewer.pictures import screenshot, slice_and_bar, without_display

VIRIDIS_ENDS = [(68, 1, 84), (253, 231, 37)]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs X11 and EGL")


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """In the middle plane, step 0 is high on the left and step 5 on the right. The other planes are low."""
    folder = tmp_path_factory.mktemp("data")
    for step, side in [(0, slice(0, 20)), (5, slice(20, 40))]:
        values = np.full((9, 30, 40), 40000, np.uint16)
        values[4, :, side] = 60000
        np.save(folder / "values.npy", values)
        run("idx", "convert", folder / "values.npy", folder / "data.idx", "--field", "f", "--step", step)
    return folder / "data.idx"


@pytest.mark.parametrize(("arguments", "ends"), [([], VIRIDIS_ENDS), (["--step", "first"], VIRIDIS_ENDS[::-1])])
def test_shows_the_middle_slice_of_the_step_with_a_legend(dataset, tmp_path, arguments, ends):
    picture = screenshot(tmp_path / "slice.png", dataset, "--size", "641x479", *arguments)
    assert picture.shape == (479, 641, 3)
    plane, bar = slice_and_bar(picture)
    assert plane.shape[1] / plane.shape[0] == pytest.approx(40 / 30, rel=0.02)
    np.testing.assert_allclose(plane[100, [20, -20]], ends, atol=1)
    np.testing.assert_allclose(bar[[0, -1], 2], VIRIDIS_ENDS, atol=3)


def test_the_title_shows_letters_beyond_latin(tmp_path):
    np.save(tmp_path / "values.npy", np.ones((4, 4), np.uint8))
    pictures = []
    for name in ["ω", "Ж"]:
        run("idx", "convert", tmp_path / "values.npy", tmp_path / f"{name}.idx", "--field", name)
        pictures.append(screenshot(tmp_path / "title.png", tmp_path / f"{name}.idx", "--size", "400x300"))
    assert not np.array_equal(*pictures)


@pytest.mark.parametrize(("width", "height"), [(1, 1), (37, 900)])
def test_any_size_is_exact(dataset, tmp_path, width, height):
    picture = screenshot(tmp_path / "volume.png", dataset, "--mode", "volume", "--size", f"{width}x{height}")
    assert picture.shape == (height, width, 3)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["absent.idx"], 1, "absent.idx"),
        (["--connect", "absent.json"], 1, "absent.json"),
        (["data.idx", "--field", "g"], 1, "no field 'g'; choose one of 'f'"),
        (["data.idx", "--step", "3"], 1, "no step 3; choose one of 0, 5"),
        (["data.idx", "--size", "1000000x10"], 1, "32767 pixels"),
        (["data.idx", "--size", "big"], 2, "--size"),
        (["data.idx", "--mode", "wire"], 2, "--mode"),
        (["data.idx", "--exaggerate", "1,0,1"], 1, "each factor of the exaggeration"),
        (["--connect", "--follow"], 2, "--connect takes FILE, not '--follow'"),
        ([], 2, "needs a dataset"),
    ],
)
def test_a_mistake_gives_one_line_and_no_picture(dataset, tmp_path, arguments, status, words):
    options = {"status": status, "cwd": dataset.parent, "env": without_display()}
    assert words in error_line("idx-viewer", *arguments, "--screenshot", tmp_path / "out.png", **options)
    assert list(tmp_path.iterdir()) == []


def test_damage_is_drawn_with_a_warning(tmp_path):
    np.save(tmp_path / "values.npy", np.ones((512, 512), np.float32))
    run("idx", "convert", tmp_path / "values.npy", tmp_path / "cut.idx", "--field", "f")
    for file in tmp_path.glob("cut/**/*.bin"):
        os.truncate(file, file.stat().st_size // 2)
    result = run("idx-viewer", tmp_path / "cut.idx", "--screenshot", tmp_path / "out.png", env=without_display())
    [line] = result.stderr.splitlines()
    assert line.startswith("warning: ") and "damaged" in line
    assert (tmp_path / "out.png").exists()


def test_a_picture_that_cannot_be_written_gives_one_line(dataset, tmp_path):
    assert "absent" in error_line("idx-viewer", dataset, "--screenshot", tmp_path / "absent" / "out.png")


@linux_only
def test_a_window_without_a_display_gives_one_line(dataset, tmp_path):
    environment = without_display(XDG_RUNTIME_DIR=str(tmp_path))
    assert "--screenshot" in error_line("idx-viewer", dataset, env=environment)


@linux_only
def test_without_opengl_a_volume_gives_one_line_and_a_slice_works(dataset, tmp_path):
    environment = without_display(__EGL_VENDOR_LIBRARY_FILENAMES=str(tmp_path / "no-driver.json"))
    arguments = [dataset, "--screenshot", tmp_path / "out.png"]
    assert "OpenGL" in error_line("idx-viewer", *arguments, "--mode", "volume", env=environment)
    assert list(tmp_path.iterdir()) == []
    assert run("idx-viewer", *arguments, env=environment).stderr == ""
