"""The files and the programs that the manual's commands take for granted."""

import runpy
import shutil
from types import SimpleNamespace

import h5py
import netCDF4
import numpy as np
from e2e.manual.pages import CHECKOUT
from support.arrays import noise
from support.programs import run

SHAPE = (64, 64, 64)
# Its folder cannot be imported, since the name libidx is the product's.
PLOT_FILES = SimpleNamespace(**runpy.run_path(CHECKOUT / "tests/libidx/cli/plot_files.py"))


def write_script(path, code):
    path.write_text(code if code.startswith("#!") else f"#!/bin/sh\n{code}\n")
    path.chmod(0o755)


def write_ocean(path, day):
    with netCDF4.Dataset(path, "w") as file:
        for name, units, values in [
            ("time", "days since 2000-01-01", [day]),
            ("depth", "m", [0, 50, 400, 2000]),
            ("lat", "degrees_north", range(12)),
            ("lon", "degrees_east", range(16)),
        ]:
            file.createDimension(name, len(values))
            axis = file.createVariable(name, "f8", name)
            axis[:], axis.units = values, units
        file.createVariable("u", "f4", ("time", "depth", "lat", "lon"))[:] = noise((1, 4, 12, 16), seed=day)


def write_samples(folder):
    z, y, x = np.indices(SHAPE, dtype="float32") / 9
    fields = {"u": 2 + np.sin(x) * np.cos(y), "v": np.sin(x + z) ** 2 / 2, "velocity": np.stack([y, -x, 99 * z], -1)}
    for name, values in fields.items():
        np.save(folder / f"{name}.npy", values)
    files, names = [f"{name}.npy" for name in fields], [f"--field={name}" for name in fields]
    for step in (0, 10, 40):
        run("idx", "convert", *files, "run.idx", *names, "--step", step, cwd=folder)
    levels = PLOT_FILES.hierarchy((8, 8, 8), [(2, 2, 2)], seed=0)
    for number in (1, 2):
        fields["u"].tofile(folder / f"out{number}.raw")
        PLOT_FILES.write_amrex(folder / f"plt{number:05d}", levels, time=number)
    PLOT_FILES.write_chombo(folder / "chombo.hdf5", levels, time=0)
    write_ocean(folder / "ocean.nc", day=0)
    write_ocean(folder / "ocean2.nc", day=1)
    with h5py.File(folder / "fields.h5", "w") as file:
        file["density"] = fields["u"]
    for language in ("c", "f90"):
        shutil.copy(CHECKOUT / f"libidx/examples/serial.{language}", folder / f"simulation.{language}")
    write_script(folder / "simulation", "exec idx-demo-sim analysis.idx --dims 16,16,16 --steps 1 --overwrite")


def write_viewer_without_window(folder):
    """Where the viewer would open a window, this one writes that window's picture, and ends."""
    write_script(
        folder / "idx-viewer",
        'case "$*" in *--screenshot* | *--export* | *--save-state*) ;; *) set -- "$@" --screenshot window.png ;; esac\n'
        'case "$*" in *--size*) ;; *) set -- "$@" --size 320x240 ;; esac\n'
        f'exec "{shutil.which("idx-viewer")}" "$@"',
    )
