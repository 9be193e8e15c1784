"""Takes and reads the viewer's screenshots."""

import os

import numpy as np
from PIL import Image
from support.programs import run

BACKGROUND = (255, 255, 255)
FRAME = (128, 133, 143)


def without_display(**more):
    names = {"DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "QT_QPA_PLATFORM"}
    return {name: value for name, value in os.environ.items() if name not in names} | more


def screenshot(path, *arguments):
    """Runs the viewer, which must say nothing, and returns its picture indexed [y, x, colour] with y upwards."""
    result = run("idx-viewer", *arguments, "--screenshot", path, env=without_display())
    assert result.stdout + result.stderr == ""
    with Image.open(path) as image:
        return np.array(image.convert("RGB"), int)[::-1]


def runs_of(flags):
    """The slices in which `flags` stays true."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], flags, [0]])))
    return [slice(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]


def slice_and_bar(picture):
    """Cuts the slice and the colour bar out of their frames: the two things that are solid and tall."""
    drawn = (picture != BACKGROUND).any(axis=2)
    parts = []
    for columns in runs_of(drawn.mean(axis=0) > 0.25):
        rows = max(runs_of(drawn[:, columns].all(axis=1)), key=lambda rows: rows.stop - rows.start)
        part = picture[rows, columns]
        frame = (part == FRAME).all(axis=2)
        parts.append(part[np.ix_(frame.mean(axis=1) < 0.5, frame.mean(axis=0) < 0.5)])
    return parts
