"""Real data from end to end: converted on 3 ranks, served on 3, read back, and drawn."""

import json

import numpy as np
import pytest
from support.programs import error_line, run
from support.server import Server
from viewer.pictures import screenshot, slice_and_bar, without_display

SHAPE = (41, 128, 128)
# From the notes that come with the data.
MAXIMUM_X, MAXIMUM_Y, MAXIMUM_Z = 90, 102, 13
# Values are interpolated, so a pixel shows a sample's own only if it is small against the cell.
LARGE = ["--size", "2400x2000"]


@pytest.fixture(scope="module")
def original(shared_dir):
    return shared_dir / "real-data" / "vorticity.128_128_41"


@pytest.fixture(scope="module")
def values(original):
    return np.fromfile(original, "<f4").reshape(SHAPE)


@pytest.fixture(scope="module")
def root(original, values, tmp_path_factory):
    """The data, its negative, and as much of it as has the maximum in the middle plane."""
    folder = tmp_path_factory.mktemp("root")
    raw = ["--dims", "128,128,41", "--dtype", "float32"]
    run("idx", "convert", original, folder / "vorticity.idx", "--field", "vorticity", *raw, ranks=3)
    for name, array in [("negative", -values), ("lower", values[: 2 * MAXIMUM_Z + 1])]:
        np.save(folder / "input.npy", array)
        run("idx", "convert", folder / "input.npy", folder / f"{name}.idx", "--field", "vorticity")
    return folder


@pytest.fixture(scope="module")
def server(root, tmp_path_factory):
    with Server(root, tmp_path_factory.mktemp("server"), ranks=3) as running:
        yield running


@pytest.fixture
def draw(server, tmp_path):
    return lambda *arguments: screenshot(tmp_path / "remote.png", "--connect", server.connection_file, *arguments)


def colours_of_samples(plane):
    """The pixel in the middle of each sample's cell."""
    rows, columns = ((np.arange(128) + 0.5) * side / 128 for side in plane.shape[:2])
    return plane[np.ix_(rows.astype(int), columns.astype(int))]


def redness(picture):
    return picture[..., 0] - picture[..., 2]


def test_reads_back_bit_for_bit(server, original, tmp_path):
    server.query("read", "vorticity.idx", "--field", "vorticity", "--out", tmp_path / "back.raw")
    assert (tmp_path / "back.raw").read_bytes() == original.read_bytes()


def test_the_slice_read_against_its_legend_gives_the_values(draw, values):
    plane, bar = slice_and_bar(draw("vorticity.idx", *LARGE))
    heights = np.array([np.abs(row[:, None] - bar[:, 2]).sum(2).argmin(1) for row in colours_of_samples(plane)])
    seen = values.min() + (heights + 0.5) / len(bar) * np.ptp(values)
    # Colours have 8 bits, and the pixel lies up to a tenth of the way to a neighbouring sample.
    neighbourhoods = np.lib.stride_tricks.sliding_window_view(np.pad(values[20], 1, "edge"), (3, 3))
    tolerance = 0.005 * np.ptp(values) + 0.1 * np.ptp(neighbourhoods, axis=(2, 3))
    assert (np.abs(seen - values[20]) <= tolerance).all()
    assert (np.abs(seen - values[21]) > tolerance).mean() > 0.1


def test_the_maximum_is_drawn_in_its_place(draw):
    plane, bar = slice_and_bar(draw("lower.idx", *LARGE))
    # The second largest value is the maximum's diagonal neighbour, and only 1% smaller.
    top = np.argwhere(np.abs(plane - bar[-1, 2]).max(axis=2) <= 20) / len(plane) * 128 - 0.5
    distances = np.abs(top - (MAXIMUM_Y, MAXIMUM_X)).max(axis=1)
    assert distances.min() < 0.1
    assert distances.max() < 1.5


def test_the_volume_shows_the_signs_and_is_the_same_as_from_the_files(draw, root, tmp_path):
    options = ["--mode", "volume", "--size", "640x480"]
    picture = draw("vorticity.idx", *options)
    np.testing.assert_array_equal(picture, screenshot(tmp_path / "local.png", root / "vorticity.idx", *options))
    left_of_legend = np.s_[:, :530]
    tint, negative_tint = redness(picture[left_of_legend]), redness(draw("negative.idx", *options)[left_of_legend])
    for side in (1, -1):
        strong = side * tint > 40
        assert strong.sum() > 500
        assert (side * negative_tint[strong] < 0).mean() > 0.95


def test_the_viewer_names_what_is_wrong_with_a_server(server, root, tmp_path):
    def failure(connection_file, *name):
        arguments = ["--connect", connection_file, *name, "--screenshot", tmp_path / "out.png"]
        line = error_line("idx-viewer", *arguments, env=without_display())
        assert not (tmp_path / "out.png").exists()
        return line

    assert "3 datasets; name one" in failure(server.connection_file)
    assert "absent.idx" in failure(server.connection_file, "absent.idx")
    copy = tmp_path / "copy.json"
    copy.write_text(json.dumps(json.loads(server.connection_file.read_text()) | {"token": "wrong"}))
    assert "token" in failure(copy, "vorticity.idx")
    with Server(root, tmp_path) as ended:
        copy.write_text(ended.connection_file.read_text())
    assert "cannot reach" in failure(copy, "vorticity.idx")


def test_the_only_dataset_needs_no_name(values, tmp_path):
    np.save(tmp_path / "plane.npy", values[20])
    run("idx", "convert", tmp_path / "plane.npy", tmp_path / "plane.idx", "--field", "vorticity")
    with Server(tmp_path, tmp_path) as alone:
        picture = screenshot(tmp_path / "remote.png", "--connect", alone.connection_file)
    np.testing.assert_array_equal(picture, screenshot(tmp_path / "local.png", tmp_path / "plane.idx"))
