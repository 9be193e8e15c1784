"""idx convert from VTK's images and rectilinear grids, against what VTK's Python package says they hold."""

import re
from pathlib import Path

import numpy as np
import pytest
from placed_samples import ROTATION, assert_holds, imported, mesh, midpoints, positions_in, refusal
from support.arrays import TYPES, assert_same, info, noise, read
from vtk_grids import add, add_field_data, image, load, positions_of, rectilinear, save, shape_of, values_of
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkPolyData
from vtkmodules.vtkIOLegacy import vtkDataSetWriter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

POINTS = (12, 9, 7)
GRIDS = {
    "image": lambda: image(POINTS),
    "shifted extent": lambda: image(POINTS, first=(5, -3, 100)),
    "negative spacing": lambda: image(POINTS, spacing=(1, -0.5, 2), first=(1, 2, 3)),
    "rotated": lambda: image(POINTS, direction=ROTATION, first=(1, 2, 3)),
    "flat in z": lambda: image((12, 9, 1), spacing=(1, 2, 0)),
    "flat in x": lambda: image((1, 9, 7), first=(4, 0, 0)),
    "rectilinear": lambda: rectilinear(POINTS, first=(5, -3, 100)),
    "falling": lambda: rectilinear(POINTS, signs=(-1, 1, -1)),
    "flat rectilinear": lambda: rectilinear((12, 1, 7)),
}
RAW = [("EncodeAppendedDataOff",), ("SetCompressorTypeToNone",)]
ENCODINGS = {
    "ascii": [("SetDataModeToAscii",)],
    "inline": [("SetDataModeToBinary",)],
    "inline plain": [("SetDataModeToBinary",), ("SetCompressorTypeToNone",)],
    "zlib": [("SetBlockSize", 256)],
    "raw": RAW,
    "big-endian": [*RAW, ("SetByteOrderToBigEndian",), ("SetHeaderTypeToUInt64",)],
    "lz4": [("SetCompressorTypeToLZ4",), ("EncodeAppendedDataOff",)],
    "lzma": [("SetCompressorTypeToLZMA",)],
}


def save_legacy(grid, binary):
    writer = vtkDataSetWriter()
    writer.SetFileName("grid.vtk")
    writer.SetInputData(grid)
    writer.SetFileType(2 if binary else 1)
    assert writer.Write() == 1
    return "grid.vtk"


def save_in_pieces(grid, cells, extents):
    """A parallel file of `grid` and its array "data", as a simulation writes one."""
    kind, sources = grid.GetClassName()[3:], ""
    for number, extent in enumerate(extents):
        piece = grid.NewInstance()
        piece.DeepCopy(grid)
        piece.Crop(extent)
        sources += f'<Piece Extent="{" ".join(map(str, extent))}" Source="{save(piece, number)}"/>'
    placement = 'Origin="-3 0.25 10" Spacing="0.5 0.1 2"' if kind == "ImageData" else ""
    data = "PCellData" if cells else "PPointData"
    axis = '<PDataArray type="Float64"/>'
    path = Path("all.pvti" if placement else "all.pvtr")
    path.write_text(
        f'<VTKFile type="P{kind}"><P{kind} WholeExtent="0 11 0 8 0 6" GhostLevel="0" {placement}>'
        f'<{data}><PDataArray type="Float32" Name="data"/></{data}>'
        f"<PCoordinates>{3 * axis}</PCoordinates>{sources}</P{kind}></VTKFile>"
    )
    return path


def filled(grid, cells=False):
    add(grid, "data", noise(shape_of(grid, cells)), cells)
    return grid


@pytest.mark.parametrize("cells", [False, True])
@pytest.mark.parametrize("kind", GRIDS)
def test_positions(kind, cells):
    grid = filled(GRIDS[kind](), cells)
    dataset = imported(save(grid, "grid"), warning="turned round" if kind == "falling" else None)
    assert_holds(dataset, values_of(grid, "data", cells), positions_of(grid, cells), may_flip=kind == "falling")
    assert info(dataset)["centring"] == ("cell" if cells else "node")


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encodings_of_every_type(encoding):
    grid = rectilinear(POINTS)
    arrays = {name: add(grid, name, noise((7, 9, 12, 2), name)) for name in TYPES}
    dataset = imported(save(grid, "grid", *ENCODINGS[encoding]))
    for name, values in arrays.items():
        assert_same(read(dataset, field=name), values)


@pytest.mark.parametrize(("cells", "encoding"), [(False, "zlib"), (True, "raw"), (True, "inline")])
def test_ranks_read_their_shares(cells, encoding):
    grid = filled(rectilinear((12, 9, 4), first=(5, -3, 100)), cells)
    dataset = imported(save(grid, "grid", *ENCODINGS[encoding]), "--set", "bits_per_block=6", ranks=3)
    assert_holds(dataset, values_of(grid, "data", cells), positions_of(grid, cells))


def test_files_become_steps_with_their_times_and_units():
    grids = [image(POINTS), image(POINTS)]
    for number, grid in enumerate(grids):
        add(grid, "T, at rest", noise((7, 9, 12), seed=number), units="K")
        add(grid, "vtkGhostType", np.zeros((7, 9, 12), "uint8"))
        add_field_data(grid, "TimeValue", [0.5 + number])
    dataset = imported(*(save(grid, number) for number, grid in enumerate(grids)), warning="vtkGhostType")
    about = info(dataset)
    assert [(field["name"], field["units"]) for field in about["fields"]] == [("T, at rest", "K")]
    assert [step["time"] for step in about["steps"]] == [0.5, 1.5]
    assert_same(read(dataset, "--step", 1, field="T, at rest"), values_of(grids[1], "T, at rest"))


def test_points_and_cells_of_one_name():
    grid = filled(filled(image(POINTS)), cells=True)
    text = vtkStringArray()
    text.SetName("label")
    text.SetNumberOfValues(grid.GetNumberOfPoints())
    grid.GetPointData().AddArray(text)
    path = save(grid, "grid")
    for cells, field in enumerate(["PointData/data", "CellData/data"]):
        dataset = imported(path, "--field", field, name=f"{cells}.idx")
        assert_holds(dataset, values_of(grid, "data", cells), positions_of(grid, cells), field=field)
    assert "not numbers" in refusal(path, "--field", "label")
    assert_same(read(imported(path, warning="CellData/data"), field="PointData/data"), values_of(grid, "data"))


@pytest.mark.parametrize("cells", [False, True])
@pytest.mark.parametrize("make", [image, rectilinear])
def test_parallel_files(make, cells):
    grid = filled(make(POINTS), cells)
    add_field_data(grid, "TimeValue", [2.5])
    extents = [(0, 5, 0, 8, 0, 6), (5, 11, 0, 8, 0, 2), (5, 11, 0, 8, 2, 6)]
    dataset = imported(save_in_pieces(grid, cells, extents))
    assert_holds(dataset, values_of(grid, "data", cells), positions_of(grid, cells))
    assert info(dataset)["steps"][0]["time"] == 2.5

    assert "do not fill" in refusal(save_in_pieces(grid, cells, extents[:2]))
    path = save_in_pieces(grid, cells, extents)
    (piece,) = Path().glob("2.vt?")
    piece.write_bytes(piece.read_bytes()[:-100])
    assert f"{piece} is cut short" in refusal(path)
    piece.unlink()
    assert piece.name in refusal(path)


def test_a_piece_alone_gives_its_own_part():
    grid = filled(image(POINTS, first=(4, 0, 2)))
    path = Path(save(grid, "piece", *ENCODINGS["inline"]))
    path.write_text(re.sub('WholeExtent="[^"]*"', 'WholeExtent="0 40 0 40 0 40"', path.read_text()))
    assert_holds(imported(path), values_of(grid, "data"), positions_of(grid))


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(("make", "cells"), [(image, False), (rectilinear, True)])
def test_legacy_files(make, cells, binary):
    grid = make(POINTS)
    shape = shape_of(grid, cells)
    arrays = {
        "a b": add(grid, "a b", noise(shape, "int16"), cells),
        "v": add(grid, "v", noise((*shape, 3), "int32"), cells),
    }
    (grid.GetCellData() if cells else grid.GetPointData()).SetActiveVectors("v")
    dataset = imported(save_legacy(grid, binary))
    for name, values in arrays.items():
        assert_same(read(dataset, field=name), values)
    np.testing.assert_allclose(positions_in(dataset), positions_of(grid, cells), atol=1e-4)


@pytest.mark.parametrize("encoding", [*ENCODINGS, "legacy text", "legacy binary"])
def test_cut_files(encoding):
    grid = filled(image(POINTS))
    path = Path(
        save(grid, "grid", *ENCODINGS[encoding]) if encoding in ENCODINGS else save_legacy(grid, "binary" in encoding)
    )
    content = path.read_bytes()
    for length in (0, 60, 400, len(content) - 100):
        path.write_bytes(content[:length])
        refusal(path)


def test_legacy_text_needs_all_its_numbers_but_no_last_newline():
    lines = ["# vtk DataFile Version 3.0", "", "ASCII", "DATASET STRUCTURED_POINTS", "DIMENSIONS 3 2 1"]
    head = "\n".join(
        [*lines, "ORIGIN 0 0 0", "SPACING 1 1 1", "POINT_DATA 6", "SCALARS data int", "LOOKUP_TABLE t", ""]
    )
    Path("grid.vtk").write_text(head + "1 2 3")
    assert "cut short" in refusal("grid.vtk")
    Path("grid.vtk").write_text(head + "1 2 3 4 5 6")
    assert read(imported("grid.vtk")).tolist() == [[[1, 2, 3], [4, 5, 6]]]


def test_damaged_compressed_samples():
    path = Path(save(filled(image(POINTS)), "grid", ("EncodeAppendedDataOff",)))
    content = bytearray(path.read_bytes())
    content[-500] ^= 1
    path.write_bytes(content)
    assert "damaged" in refusal(path)


def test_other_meshes_are_named():
    writer = vtkXMLPolyDataWriter()
    writer.SetFileName("surface.vti")
    writer.SetInputData(vtkPolyData())
    writer.Write()
    assert "resample" in refusal("surface.vti")
    assert "resample" in refusal(save_legacy(vtkPolyData(), True))


def test_real_cells(shared_dir):
    path = shared_dir / "real-data/cth.vtr"
    grid, dataset = load(path), imported(path)
    assert len(info(dataset)["fields"]) == 9
    assert_same(read(dataset, field="Mass for Body, Nose"), values_of(grid, "Mass for Body, Nose", True))
    pressure = read(dataset, field="Pressure")
    assert np.unravel_index(pressure.argmax(), pressure.shape) == (28, 32, 68)
    assert (pressure.max(), pressure.mean(dtype=float)) == pytest.approx((1.12037626e11, 10696052.3))
    centres = [midpoints(vtk_to_numpy(getattr(grid, f"Get{axis}Coordinates")())) for axis in "XYZ"]
    np.testing.assert_allclose(positions_in(dataset), mesh(*centres), atol=1e-12)


def test_real_points(shared_dir):
    density = read(imported(shared_dir / "real-data/hydrogen.vti"), field="probability_density")
    assert (density[10, 20, 30], density.mean(dtype=float)) == pytest.approx((0.0278, 0.0185242041))


@pytest.mark.parametrize("name", ["Origin", "Spacing", "Direction"])
def test_decimal_commas(name):
    grid = image((3, 2, 2), spacing=(1, 2, 0.5), direction=ROTATION)
    grid.SetOrigin(1, 2, 3.5)
    add(grid, "f", noise((2, 2, 3)))
    path = Path(save(grid, "grid", ("SetDataModeToAscii",)))
    path.write_text(re.sub(f'{name}="[^"]*"', lambda found: found[0].replace(".", ","), path.read_text()))
    assert f"its {name} is not" in refusal(path)


def test_negative_infinity_as_text_never_changes_its_sign():
    values = np.arange(12, dtype=np.float32).reshape(2, 2, 3) / 4  # VTK writes only six digits.
    values[1, 0, 1] = -np.inf
    grid = image((3, 2, 2))
    add(grid, "f", values)
    assert_same(read(imported(save_legacy(grid, binary=False)), field="f"), values)
    piece = save(grid, "piece", ("SetDataModeToAscii",))
    extent = '"0 2 0 1 0 1"'
    Path("whole.pvti").write_text(
        f'<VTKFile type="PImageData"><PImageData WholeExtent={extent}>'
        '<PPointData><PDataArray type="Float32" Name="f"/></PPointData>'
        f'<Piece Extent={extent} Source="{piece}"/></PImageData></VTKFile>'
    )
    for path in [piece, "whole.pvti"]:
        assert "-inf" in refusal(path)
