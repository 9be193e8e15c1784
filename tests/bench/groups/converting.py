"""What `idx convert` takes, in time and memory, for inputs that are far larger than it may hold."""

import shutil
import time
import zlib

import h5py
import netCDF4
import numpy as np
from bench import cost_of
from results import amount, ratio

EDGE = 1024
CHUNK = (32, 128, 128)


def one_chunk():
    """Every chunk of every input is this one, so that making them takes little time."""
    z, y, x = np.indices(CHUNK)
    return (np.sin(x / 9) + np.cos(y / 7) * np.sin(z / 5)).round(2).astype("f4")


def write_npy_header(file, depth, fortran):
    shape = (EDGE, EDGE, depth) if fortran else (depth, EDGE, EDGE)
    np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": fortran, "shape": shape})


def write_npy(path, depth):
    slab = np.tile(one_chunk(), (1, EDGE // CHUNK[1], EDGE // CHUNK[2]))
    with open(path, "wb") as file:
        write_npy_header(file, depth, fortran=False)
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


def timed(work, *arguments):
    start = time.monotonic()
    work(*arguments)
    return time.monotonic() - start


def convert(bench):
    depth, size = (128, "512 MiB") if bench.quick else (EDGE, "4 GiB")
    path, copy, output = (bench.scratch / name for name in ("input", "copy", "output"))

    def rows(name, against, least):
        output.mkdir()
        seconds, peak = cost_of("idx", "convert", path, output / "run.idx", "--set", "sync=off")
        shutil.rmtree(output)
        yield ratio(f"Convert {size} of {name}", [seconds], against, [least])
        yield amount("Memory to convert it", peak / 2**20, "MiB", 512)

    write_npy(path, depth)
    copying = timed(shutil.copyfile, path, copy)
    copy.unlink()
    yield from rows(".npy", "a copy", copying)
    # The same values make the array in Fortran's order, and its header is as long.
    with open(path, "r+b") as file:
        write_npy_header(file, depth, fortran=True)
    yield from rows("Fortran .npy", "a copy", copying)
    path.unlink()
    write_netcdf4(path, depth)
    yield from rows("gzip NetCDF", "h5py decoding it", timed(decode, path))
