"""What the tests of `idx convert` share."""

import numpy as np
from support.arrays import info
from support.programs import run


def convert(*arguments, **options):
    """Returns the warnings."""
    return run("idx", "convert", *arguments, "--set", "sync=off", **options).stderr


def positions(dataset):
    """Of the samples, along x, y and z, in the grid's own frame."""
    described = info(dataset)
    cells = described["centring"] == "cell"
    result = []
    for size, origin, spacing, listed in zip(
        *(described[key] for key in ("size", "origin", "spacing", "coordinates")), strict=True
    ):
        lines = np.array(listed) if listed else origin + spacing * np.arange(size + cells)
        result.append((lines[1:] + lines[:-1]) / 2 if cells else lines)
    return result


def assert_positions(dataset, *expected, tolerance=1e-12):
    for actual, wanted in zip(positions(dataset), expected, strict=False):
        np.testing.assert_allclose(actual, wanted, rtol=tolerance, atol=1e-12)


def fields(dataset):
    return {field["name"]: field for field in info(dataset)["fields"]}


def times(dataset):
    return {step["step"]: step["time"] for step in info(dataset)["steps"]}


def assert_statistics(array, least, most, mean):
    assert abs(float(np.nanmin(array)) - least) <= 1e-8 * abs(least)
    assert abs(float(np.nanmax(array)) - most) <= 1e-8 * abs(most)
    assert abs(np.nanmean(array, dtype="f8") - mean) <= 1e-6 * abs(mean)


def place_of_maximum(array):
    return np.unravel_index(np.nanargmax(array), array.shape)
