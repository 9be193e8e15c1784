"""Samples with their positions in the world, as a dataset gives them."""

from pathlib import Path

import numpy as np
from support.arrays import assert_same, info, read
from support.programs import error_line, run

ROTATION = np.array([[0.36, 0.48, -0.8], [-0.8, 0.6, 0], [0.48, 0.64, 0.6]])


def mesh(x, y, z):
    """Indexed [z, y, x, axis]."""
    return np.stack(np.meshgrid(z, y, x, indexing="ij")[::-1], axis=-1).astype(float)


def mapped(positions, to_world):
    if to_world is None:
        return positions
    rows = np.reshape(to_world, (3, 4))
    return positions @ rows[:, :3].T + rows[:, 3]


def midpoints(lines):
    return (lines[1:] + lines[:-1]) / 2


def positions_in(dataset):
    about = info(dataset)
    cells = about["centring"] == "cell"
    axes = []
    for size, origin, spacing, lines in zip(
        *(about[key] for key in ("size", "origin", "spacing", "coordinates")), strict=True
    ):
        lines = np.array(lines) if lines else origin + spacing * np.arange(size + cells)
        axes.append(midpoints(lines) if cells else lines)
    return mapped(mesh(*axes), about["to_world"])


def imported(*inputs, name="in.idx", warning=None, **options):
    """Converts with no word on standard error, but for an expected warning. Returns the dataset."""
    result = run("idx", "convert", *inputs, name, "--set", "sync=off", **options)
    assert (warning in result.stderr) if warning else (result.stderr == "")
    return Path(name).absolute()


def assert_holds(dataset, values, positions, *options, field="data", may_flip=False):
    """Each value must lie at its position. With `may_flip`, the indices of an axis may run the other way."""
    found_values, found_positions = read(dataset, *options, field=field), positions_in(dataset)
    for axis in range(3 if may_flip else 0):
        if np.sum(np.diff(found_positions, axis=axis) * np.diff(positions, axis=axis)) < 0:
            found_values, found_positions = np.flip(found_values, axis), np.flip(found_positions, axis)
    assert_same(found_values, values)
    np.testing.assert_allclose(found_positions, positions, rtol=1e-12, atol=1e-12, strict=True)


def refusal(path, *options):
    """The one line with which a conversion fails. It must name the input and leave nothing."""
    before = set(Path().iterdir())
    line = error_line("idx", "convert", path, "refused.idx", *options)
    assert str(path) in line
    assert set(Path().iterdir()) == before
    return line
