"""idx read into .vti, .vtr, .h5 and .nc: opened by each format's own library, and converted back."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import h5py
import netCDF4
import numpy as np
import pytest
import vtk_grids
import xarray
from placed_samples import ROTATION, assert_holds, imported, mapped, mesh, midpoints
from support.arrays import TYPES, assert_same, at_level, convert, damage_first_block, info, noise, step_folder
from support.programs import SANITIZED, error_line, run
from support.server import Server
from vtkmodules.vtkCommonCore import vtkDataArray

FORMATS = [".vti", ".vtr", ".h5", ".nc"]
POINTS = (14, 11, 9)
MAP = np.column_stack([ROTATION, [5, 6, 7]])
GRIDS = {
    "even": lambda: vtk_grids.image(POINTS),
    "mirrored": lambda: vtk_grids.image(POINTS, direction=np.diag([-1, 1, -1])),
    "rotated": lambda: vtk_grids.image(POINTS, direction=ROTATION),
    "stretched": lambda: vtk_grids.rectilinear(POINTS),
    "stretched and rotated": lambda: vtk_grids.rectilinear(POINTS),
}
# The options, the same in numpy, and whether cells stay cells.
PARTS = {
    "box": (["--box", "2,1,3,12,9,7"], np.s_[3:7, 1:9, 2:12], True),
    "stride": (["--box", "1,1,1,13,10,8", "--stride", "3,1,2"], np.s_[2:8:2, 1:10, 3:13:3], False),
    "plane": (["--box", "0,5,0,13,6,8", "--stride", "1,5,1"], np.s_[:8, 5:6, :13], True),
}


class Opened(NamedTuple):
    values: np.ndarray
    positions: np.ndarray
    cells: bool
    units: str | None
    time: float | None


def open_vtk(path, name):
    grid = vtk_grids.load(path)
    cells = grid.GetCellData().HasArray(name) == 1
    scalars = (grid.GetCellData() if cells else grid.GetPointData()).GetScalars()
    return Opened(
        vtk_grids.values_of(grid, name, cells),
        mapped(vtk_grids.positions_of(grid, cells), vtk_grids.field_data(grid, "to_world")),
        cells,
        scalars.GetInformation().Get(vtkDataArray.UNITS_LABEL()),
        (vtk_grids.field_data(grid, "TimeValue") or [None])[0],
    )


def has_cells(centres, bounds):
    """Bounds must touch, and have the samples in their middle."""
    if bounds is not None:
        np.testing.assert_array_equal(bounds[1:, 0], bounds[:-1, 1])
        np.testing.assert_allclose(midpoints(np.append(bounds[:, 0], bounds[-1, 1])), centres, atol=1e-12)
    return bounds is not None


def open_hdf5(path, name):
    with h5py.File(path) as file:
        data = file[name]
        assert [axis.label for axis in data.dims] == ["z", "y", "x", "component"][: data.ndim]
        scales = [data.dims[axis][0] for axis in (2, 1, 0)]
        (cells,) = {has_cells(s[:], file[s.attrs["bounds"]][:] if "bounds" in s.attrs else None) for s in scales}
        positions = mapped(mesh(*(scale[:] for scale in scales)), file.attrs.get("to_world"))
        return Opened(data[:], positions, cells, data.attrs.get("units"), file.get("time", [None])[0])


def open_netcdf(path, name):
    with xarray.open_dataset(path, engine="netcdf4") as file:
        data = file[name].isel(time=0, missing_dims="ignore")
        assert data.dims == ("z", "y", "x", "component")[: data.ndim]
        axes = [file[axis] for axis in "xyz"]
        (cells,) = {has_cells(a.values, file[a.attrs["bounds"]].values if "bounds" in a.attrs else None) for a in axes}
        positions = mapped(mesh(*(axis.values for axis in axes)), file.attrs.get("to_world"))
        time = data.time.item() if "time" in data.coords else None
        return Opened(data.values, positions, cells, data.attrs.get("units"), time)


def opened(path, name="data"):
    return {".h5": open_hdf5, ".nc": open_netcdf}.get(Path(path).suffix, open_vtk)(path, name)


def export(dataset, out, *options, field="data", **run_options):
    return run("idx", "read", dataset, "--field", field, "--out", out, *options, **run_options)


@pytest.fixture(scope="module", params=[(kind, cells) for kind in GRIDS for cells in (False, True)], ids=str)
def source(request, tmp_path_factory):
    """The kind of grid, its dataset, and what VTK says that holds."""
    kind, cells = request.param
    grid, folder = GRIDS[kind](), tmp_path_factory.mktemp("source")
    values = vtk_grids.add(grid, "data", noise((*vtk_grids.shape_of(grid, cells), 3)), cells, units="m/s")
    vtk_grids.add_field_data(grid, "TimeValue", [0.1])
    positions = vtk_grids.positions_of(grid, cells)
    if kind == "stretched and rotated":
        vtk_grids.add_field_data(grid, "to_world", MAP)
        positions = mapped(positions, MAP)
    dataset = imported(vtk_grids.save(grid, folder / "grid"), name=folder / "run.idx")
    return kind, dataset, Opened(values, positions, cells, "m/s", 0.1)


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("extension", FORMATS)
def test_positions_there_and_back(source, extension, part):
    (kind, dataset, whole), (options, index, keeps_cells), out = source, PARTS[part], "out" + extension
    if extension == ".vti" and "stretched" in kind:
        assert "write a .vtr" in error_line("idx", "read", dataset, "--field", "data", "--out", out, *options)
        assert not list(Path().iterdir())
        return
    warnings = export(dataset, out, *options, "--memory-limit", 300).stderr
    assert ("own frame" in warnings) if extension == ".vtr" and "rotated" in kind else (warnings == "")
    found = opened(out)
    assert_same(found.values, whole.values[index])
    np.testing.assert_allclose(found.positions, whole.positions[index], atol=1e-12, strict=True)
    assert (found.cells, found.units, found.time) == (whole.cells and keeps_cells, "m/s", 0.1)

    falls = kind == "mirrored" and extension != ".vti"
    back = imported(out, warning="turned round" if falls else None)
    assert_holds(back, whole.values[index], whole.positions[index], may_flip=falls)
    about = info(back)
    assert (about["centring"] == "cell", about["fields"][0]["units"], about["steps"][0]["time"]) == found[2:]


@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_there_and_back(tmp_path, dtype):
    values = noise((3, 4, 5), dtype)
    # NetCDF's default fill values lie at the ends of the ranges.
    if dtype.startswith("float"):
        values.flat[:3] = np.nan, -np.inf, -0.0
    else:
        values.flat[:3] = np.iinfo(dtype).max, np.iinfo(dtype).min, netCDF4.default_fillvals[values.dtype.str[1:]]
    convert(tmp_path / "run.idx", [values])
    for extension in FORMATS:
        export("run.idx", "out" + extension)
        found = opened("out" + extension)
        assert_same(found.values, values)
        assert found[2:] == (False, None, None)
        assert_holds(imported("out" + extension, name=extension[1:] + ".idx"), values, mesh(*map(range, (5, 4, 3))))


@pytest.mark.parametrize("extension", FORMATS)
def test_levels_down_to_one_sample(tmp_path, extension):
    values, positions = noise((5, 6, 7)), mesh(*(2.0 * np.arange(count) for count in (7, 6, 5)))
    convert(tmp_path / "run.idx", [values], "--spacing", "2,2,2")
    template = info("run.idx")["template"]
    for level in (0, 1, 5):
        export("run.idx", "out" + extension, "--level", level)
        found = opened("out" + extension)
        assert_same(found.values, at_level(values, template, level))
        np.testing.assert_array_equal(found.positions, at_level(positions, template, level))


def test_a_date_stays_a_date():
    calendar = {"units": "days since 2000-01-01", "calendar": "360_day"}
    data = {"data": (("time", "y", "x"), noise((1, 3, 4)))}
    xarray.Dataset(data, {"time": ("time", [59.0], calendar)}).to_netcdf("in.nc", engine="netcdf4")
    run("idx", "convert", "in.nc", "in.idx")
    export("in.idx", "out.nc")
    with xarray.open_dataset("out.nc", engine="netcdf4") as file:
        assert str(file.time.item()) == "2000-02-30 00:00:00"
    export("in.idx", "out.h5")
    with h5py.File("out.h5") as file:
        assert (file["time"][0], {key: file["time"].attrs[key] for key in calendar}) == (59, calendar)
    for extension in (".nc", ".h5"):
        attributes = info(imported("out" + extension, name=extension[1:] + ".idx"))["attributes"]
        assert [attributes["time_units"], attributes["calendar"]] == list(calendar.values())


def test_an_even_part_of_a_stretched_grid_fits_an_image():
    grid = vtk_grids.rectilinear((2, 2, 9))
    vtk_grids.add(grid, "data", noise((9, 2, 2)))
    export(imported(vtk_grids.save(grid, "grid")), "out.vti", "--box", "0,0,4,2,2,5")
    np.testing.assert_array_equal(opened("out.vti").positions, vtk_grids.positions_of(grid)[4:5])


@pytest.mark.parametrize(
    ("field", "stored"), [('a<b>&"ω"', 'a<b>&"ω"'), ("x", "x_"), ("-dp/dz ", "_-dp_dz _"), ("ω" * 200, "ω" * 125)]
)
def test_awkward_names(tmp_path, field, stored):
    values = noise((2, 3, 4))
    convert(tmp_path / "run.idx", [values], f"--field={field}", "--units", "<µm>")
    for extension in FORMATS:
        run("idx", "read", "run.idx", f"--field={field}", "--out", "out" + extension)
        found = opened("out" + extension, field if extension.startswith(".vt") else stored)
        assert_same(found.values, values)
        assert found.units == "<µm>"
    with netCDF4.Dataset("out.nc") as file:
        assert getattr(file[stored], "long_name", stored) == field


def test_a_server_gives_the_same(tmp_path):
    values = noise((5, 6, 7))
    convert(tmp_path / "run.idx", [values], "--origin", "1,2,3", "--time", "4")
    with Server(tmp_path, tmp_path) as server:
        for extension in FORMATS:
            server.query("read", "run.idx", "--field", "data*2", "--out", "out" + extension)
            found = opened("out" + extension, "data*2")
            assert_same(found.values, 2 * values.astype(float))
            assert (found.positions[0, 0, 0].tolist(), found.time) == ([1, 2, 3], 4)


@pytest.mark.parametrize("extension", FORMATS)
def test_a_failure_keeps_the_old_file(tmp_path, extension):
    dataset, out = tmp_path / "run.idx", Path("out" + extension)
    convert(dataset, [noise((40, 40, 40))], "--set", "bits_per_block=8", "--set", "blocks_per_file=8")
    out.write_text("old")
    before = set(tmp_path.iterdir())
    command = ["idx", "read", dataset, "--field", "data", "--memory-limit", "20kb", "--out", out]
    # HDF5 never frees a file that it could not write.
    environment = os.environ | {"LSAN_OPTIONS": "detect_leaks=0"} if extension in (".h5", ".nc") else None
    for limit in (10, 1000, 5000, 100_000, 255_000):

        def fill_the_disk(limit=limit):
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        assert "File too large" in error_line(*command, preexec_fn=fill_the_disk, env=environment)
    damage_first_block(max(step_folder(dataset, 0).glob("*.bin")))
    assert "damaged" in error_line(*command)
    assert (out.read_text(), set(tmp_path.iterdir())) == ("old", before)


@pytest.mark.skipif(SANITIZED, reason="most of the memory would be the sanitizer's")
@pytest.mark.parametrize("extension", FORMATS)
def test_a_result_larger_than_the_memory(tmp_path, extension):
    """The expression makes 128 MiB of float64 out of bytes."""
    convert(tmp_path / "run.idx", [np.ones((256, 256, 256), "uint8")], "--set", "codec=lz4")

    def peak(limit):
        words = ["idx", "read", "run.idx", "--field", "data+1", "--memory-limit", limit, "--out", "out" + extension]
        # A child begins with the peak of the process that forks it, so a small one stands between.
        measure = "import os, sys; print(os.wait4(os.posix_spawnp('idx', sys.argv[1:], os.environ), 0)[2].ru_maxrss)"
        return int(subprocess.check_output([sys.executable, "-S", "-c", measure, *words]))

    assert peak("4MiB") < peak("128MiB") / 2
    assert Path("out" + extension).stat().st_size > 128 << 20
    Path("out" + extension).unlink()
