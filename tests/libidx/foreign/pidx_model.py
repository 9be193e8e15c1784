"""Writes the forms that PIDX does. Fields are arrays indexed [z, y, x] or [z, y, x, component], by name."""

import ctypes
import functools
import itertools
import math
import os
import sys
from pathlib import Path

import numpy as np
from format_model import box_text, covering_template, hz_grid, spaced, write_blocks, write_header

STEP_DIRECTORY = "time000000000"


@functools.cache
def libzfp():
    suffix = "dylib" if sys.platform == "darwin" else "so"
    found = Path(os.environ.get("CONDA_PREFIX", sys.prefix), "lib", f"libzfp.{suffix}")
    library = ctypes.CDLL(str(found) if found.exists() else found.name)
    for name in ("zfp_stream_open", "zfp_field_3d", "stream_open"):
        getattr(library, name).restype = ctypes.c_void_p
    return library


def zfp_at_rate(array, rate):
    """The fixed-rate stream of a 3D array, and the values that it decodes to."""
    zfp, pointer, size = libzfp(), ctypes.c_void_p, ctypes.c_size_t
    stream_bytes = int(8 * rate) * math.prod(-(-length // 4) for length in array.shape)
    values, packed = array.copy(), np.zeros(stream_bytes + 2048, np.uint8)
    kind = {"float32": 3, "float64": 4}[array.dtype.name]
    bits = pointer(zfp.stream_open(pointer(packed.ctypes.data), size(packed.size)))
    stream = pointer(zfp.zfp_stream_open(bits))
    field = pointer(zfp.zfp_field_3d(pointer(values.ctypes.data), kind, *map(size, array.shape[::-1])))
    zfp.zfp_stream_set_rate(stream, ctypes.c_double(rate), kind, 3, 0)
    for work in (zfp.zfp_compress, zfp.zfp_decompress):
        zfp.zfp_stream_rewind(stream)
        assert work(stream, field)
    zfp.zfp_field_free(field)
    zfp.zfp_stream_close(stream)
    zfp.stream_close(bits)
    return packed[:stream_bytes], values


def size_of(array):
    return array.shape[2::-1]


def with_components(array):
    return array if array.ndim == 4 else array[..., None]


def tiles(size, tile):
    """The origins of the tiles, x fastest, and their slices."""
    for z, y, x in itertools.product(*(range(0, size[axis], tile[axis]) for axis in (2, 1, 0))):
        yield (x, y, z), np.s_[z : z + tile[2], y : y + tile[1], x : x + tile[0]]


def to_chunks(array, rate, restructure):
    """The bytes at each chunk's position. With a `rate`, the array gets the values that zfp leaves of it."""
    array = with_components(array)
    padded = np.pad(array, [(0, -length % 4) for length in array.shape[:3]] + [(0, 0)], mode="edge")
    grid = [length // 4 for length in size_of(padded)]
    items = []
    for (_, place), component in itertools.product(tiles(size_of(padded), (4, 4, 4)), range(array.shape[3])):
        chunk = padded[place][..., component]
        if rate:
            packed, chunk[...] = zfp_at_rate(chunk, rate)
        items.append(packed if rate else chunk.flatten().view(np.uint8))
    array[...] = padded[tuple(slice(length) for length in array.shape)]
    entries = np.reshape(items, (*grid[::-1], array.shape[3], -1))
    for _, place in tiles(grid, [length // 4 for length in restructure]):
        entries[place] = np.moveaxis(entries[place], 3, 0).copy().reshape(entries[place].shape)
    return entries


def common_keys(path, mode, size, fields, compression=0, rate=None):
    listed = (f"{name} {with_components(array).shape[3]}*{array.dtype}" for name, array in fields.items())
    return {
        "version": "6.1",
        "io mode": mode,
        "box": box_text(size) + " 0 0 0 0",
        "endian": "little",
        "compression bit rate": f"{rate or 64:f}",
        "compression type": compression,
        "fields": " + \n".join(listed),
        "filename_template": f"./{path.stem}/%02x.bin",
        "time": "0 0 time%09d/",
    }


def block_keys(size, compression, block_bits, per_file):
    template = covering_template([-(-length // 4) for length in size] if compression else size)
    return {"bits": template, "bitsperblock": min(block_bits, len(template) - 1), "blocksperfile": per_file}


def write_plain(
    path, fields, *, compression=0, rate=None, restructure=(8, 8, 8), block_bits=7, per_file=4, partition=None, **files
):
    """`partition` gives the size and the offset of one. `files` are the options of write_blocks."""
    size, offset = partition or (size_of(next(iter(fields.values()))), (0, 0, 0))
    keys = common_keys(path, "l_part_idx" if partition else "idx", size, fields, compression, rate)
    keys |= block_keys(size, compression, block_bits, per_file)
    keys |= {"partition size": spaced(size), "partition offset": spaced(offset)}
    write_header(path, keys | {"restructure box size": spaced(restructure)})
    items = [to_chunks(array, rate, restructure) if compression else array for array in fields.values()]
    if items[0].size:
        assert len(keys["bits"]) - 1 - keys["bitsperblock"] <= 8
        folder = path.with_suffix("") / STEP_DIRECTORY
        addresses = hz_grid(keys["bits"], items[0].shape)
        write_blocks(
            lambda first: folder / f"{first:02x}.bin", items, addresses, keys["bitsperblock"], per_file, **files
        )


def write_partitioned(path, fields, counts, partition_size, *, empty_headers=False, **options):
    size = size_of(next(iter(fields.values())))
    compression = options.get("compression", 0)
    keys = common_keys(path, "l_part_idx", size, fields, compression, options.get("rate"))
    write_header(path, keys | block_keys(size, compression, 7, 4) | {"partition count": spaced(counts)})
    for k, (offset, place) in enumerate(tiles(np.multiply(counts, partition_size), partition_size)):
        part = {name: array[place] for name, array in fields.items()}
        if empty_headers or all(array.size for array in part.values()):
            write_plain(path.with_stem(f"{path.stem}_{k}"), part, partition=(partition_size, offset), **options)


def write_raw(path, fields, patches_of_ranks):
    """Each rank has a list of the pairs that `tiles` gives."""
    first = next(iter(fields.values()))
    write_header(path, common_keys(path, "raw", size_of(first), fields))
    most = max(len(patches) for patches in patches_of_ranks)
    origins, sizes = np.zeros((2, len(patches_of_ranks), 1 + 3 * most), "<u4")
    folder = path.with_suffix("") / STEP_DIRECTORY
    folder.mkdir(parents=True)
    for rank, patches in enumerate(patches_of_ranks):
        origins[rank, 0] = sizes[rank, 0] = len(patches)
        for p, (origin, place) in enumerate(patches):
            origins[rank, 1 + 3 * p : 4 + 3 * p] = origin
            sizes[rank, 1 + 3 * p : 4 + 3 * p] = size_of(first[place])
            (folder / f"{rank}_{p}").write_bytes(b"".join(array[place].tobytes() for array in fields.values()))
    counts = np.array([len(patches_of_ranks), most], "<u4").tobytes()
    path.with_name(f"{path.stem}_OFFSET").write_bytes(counts + origins.tobytes())
    path.with_name(f"{path.stem}_SIZE").write_bytes(counts + sizes.tobytes())
