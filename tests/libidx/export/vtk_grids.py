"""Writes and reads grids with VTK's Python package."""

import numpy as np
from vtkmodules import vtkIOXML
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkDataArray
from vtkmodules.vtkCommonDataModel import vtkImageData, vtkRectilinearGrid


def extent_of(points, first):
    return [end for start, count in zip(first, points, strict=True) for end in (start, start + count - 1)]


def image(points, origin=(-3, 0.25, 10), spacing=(0.5, 0.1, 2), direction=None, first=(0, 0, 0)):
    grid = vtkImageData()
    grid.SetExtent(extent_of(points, first))
    grid.SetOrigin(origin)
    grid.SetSpacing(spacing)
    if direction is not None:
        grid.SetDirectionMatrix(np.ravel(direction))
    return grid


def rectilinear(points, signs=(1, 1, 1), first=(0, 0, 0)):
    grid = vtkRectilinearGrid()
    grid.SetExtent(extent_of(points, first))
    setters = (grid.SetXCoordinates, grid.SetYCoordinates, grid.SetZCoordinates)
    for axis, setter in enumerate(setters):
        setter(numpy_to_vtk(signs[axis] * (np.arange(points[axis]) ** 1.5 - axis), deep=True))
    return grid


def shape_of(grid, cells):
    return tuple(max(count - cells, 1) for count in np.diff(grid.GetExtent())[::2][::-1] + 1)


def add(grid, name, values, cells=False, units=None):
    array = numpy_to_vtk(values.reshape(np.prod(shape_of(grid, cells)), -1), deep=True)
    array.SetName(name)
    if units:
        array.GetInformation().Set(vtkDataArray.UNITS_LABEL(), units)
    (grid.GetCellData() if cells else grid.GetPointData()).AddArray(array)
    return values


def add_field_data(grid, name, numbers):
    array = numpy_to_vtk(np.array(numbers, float).ravel(), deep=True)
    array.SetName(name)
    grid.GetFieldData().AddArray(array)


def field_data(grid, name):
    array = grid.GetFieldData().GetArray(name)
    return None if array is None else vtk_to_numpy(array).tolist()


def positions_of(grid, cells=False):
    """Of the points, or of the cells' centres, as VTK has them."""
    points = [grid.GetPoint(number) for number in range(grid.GetNumberOfPoints())]
    positions = np.reshape(points, (*shape_of(grid, False), 3))
    for axis in range(3):
        if cells and positions.shape[axis] > 1:
            positions = (np.delete(positions, 0, axis) + np.delete(positions, -1, axis)) / 2
    return positions


def save(grid, stem, *calls):
    """Each of `calls` is a method of the writer and its arguments. Returns the file's name."""
    is_image = grid.IsA("vtkImageData")
    writer = vtkIOXML.vtkXMLImageDataWriter() if is_image else vtkIOXML.vtkXMLRectilinearGridWriter()
    writer.SetFileName(f"{stem}.vti" if is_image else f"{stem}.vtr")
    writer.SetInputData(grid)
    for method, *arguments in calls:
        getattr(writer, method)(*arguments)
    assert writer.Write() == 1
    return writer.GetFileName()


def load(path):
    is_image = str(path).endswith(".vti")
    reader = vtkIOXML.vtkXMLImageDataReader() if is_image else vtkIOXML.vtkXMLRectilinearGridReader()
    complaints = []
    for event in ("ErrorEvent", "WarningEvent"):
        reader.AddObserver(event, lambda _, kind: complaints.append(kind))
    reader.SetFileName(str(path))
    reader.Update()
    assert not complaints
    return reader.GetOutput()


def values_of(grid, name, cells=False):
    values = vtk_to_numpy((grid.GetCellData() if cells else grid.GetPointData()).GetArray(name))
    return values.reshape(shape_of(grid, cells) + values.shape[1:])
