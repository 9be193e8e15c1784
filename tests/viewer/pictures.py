"""Takes and reads the viewer's screenshots."""

import os

import numpy as np
from support.programs import run
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOImage import vtkPNGReader

BACKGROUND = (24, 26, 31)


def without_display(**more):
    names = {"DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "QT_QPA_PLATFORM"}
    return {name: value for name, value in os.environ.items() if name not in names} | more


def screenshot(path, *arguments):
    """Runs the viewer, which must say nothing, and returns its picture indexed [y, x, colour] with y upwards."""
    result = run("idx-viewer", *arguments, "--screenshot", path, env=without_display())
    assert result.stdout + result.stderr == ""
    reader = vtkPNGReader()
    reader.SetFileName(str(path))
    reader.Update()
    width, height, _ = reader.GetOutput().GetDimensions()
    return vtk_to_numpy(reader.GetOutput().GetPointData().GetScalars()).reshape(height, width, 3).astype(int)


def runs_of(flags):
    """The slices in which `flags` stays true."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], flags, [0]])))
    return [slice(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]


def slice_and_bar(picture):
    """Cuts out the slice and the colour bar: the first two things that are solid over a fifth of the height."""
    drawn = (picture != BACKGROUND).any(axis=2)
    parts = []
    for columns in runs_of(drawn.mean(axis=0) > 0.2)[:2]:
        rows = max(runs_of(drawn[:, columns].all(axis=1)), key=lambda rows: rows.stop - rows.start)
        parts.append(picture[rows, columns])
    return parts
