"""What `idx convert` takes, in time and memory, for inputs that are far larger than it may hold."""

import shutil
import subprocess
import sys
import time
import zlib

import h5py
import netCDF4
import numpy as np
from results import amount, ratio

EDGE = 1024
CHUNK = (32, 128, 128)
# A process that has been large hands its peak on to its children, so a small one stands in between.
PEAK_OF = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def one_chunk():
    """Every chunk of every input is this one, so that making them takes little time."""
    z, y, x = np.indices(CHUNK)
    return (np.sin(x / 9) + np.cos(y / 7) * np.sin(z / 5)).round(2).astype("f4")


def write_npy(path, depth, fortran):
    slab = np.tile(one_chunk(), (1, EDGE // CHUNK[1], EDGE // CHUNK[2]))
    shape = (EDGE, EDGE, depth) if fortran else (depth, EDGE, EDGE)
    with open(path, "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": fortran, "shape": shape})
        for _ in range(depth // CHUNK[0]):
            slab.tofile(file)


def write_netcdf4(path, depth):
    """With gzip and a fill value, and with y falling."""
    with netCDF4.Dataset(path, "w") as file:
        for name, length in zip("zyx", (depth, EDGE, EDGE), strict=True):
            file.createDimension(name, length)
        file.createVariable("y", "f8", "y")[:] = -np.arange(EDGE)
        file.createVariable("u", "f4", tuple("zyx"), zlib=True, shuffle=False, chunksizes=CHUNK, fill_value=-999)
    packed = zlib.compress(one_chunk().tobytes(), 1)
    with h5py.File(path, "a") as file:
        chunks = file["u"].id
        for index in np.ndindex(*(length // edge for length, edge in zip(chunks.shape, CHUNK, strict=True))):
            chunks.write_direct_chunk(tuple(np.multiply(index, CHUNK)), packed)


def decode(path):
    with h5py.File(path) as file:
        for chunk in file["u"].iter_chunks():
            file["u"][chunk]


def copy(path):
    shutil.copyfile(path, path.with_name("copy"))


def timed(work, *arguments, **options):
    start = time.monotonic()
    result = work(*arguments, **options)
    return time.monotonic() - start, result


INPUTS = {
    ".npy": (lambda path, depth: write_npy(path, depth, False), "a copy", copy),
    "Fortran .npy": (lambda path, depth: write_npy(path, depth, True), "a copy", copy),
    "gzip NetCDF": (write_netcdf4, "h5py decoding it", decode),
}


def convert(bench):
    depth, size = (128, "512 MiB") if bench.quick else (EDGE, "4 GiB")
    folder = bench.directory / "convert"
    for name, (write, against, baseline) in INPUTS.items():
        folder.mkdir()
        path = folder / "input"
        write(path, depth)
        least, _ = timed(baseline, path)
        path.with_name("copy").unlink(missing_ok=True)
        command = [sys.executable, "-c", PEAK_OF, "idx", "convert", path, folder / "run.idx", "--set", "sync=off"]
        seconds, result = timed(subprocess.run, command, check=True, capture_output=True)
        shutil.rmtree(folder)
        yield ratio(f"Convert {size} of {name}", [seconds], against, [least])
        yield amount("Memory to convert it", int(result.stdout) / 2**20, "MiB", 512)
