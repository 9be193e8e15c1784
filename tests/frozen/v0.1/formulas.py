"""What the datasets in data/ hold. libidx 0.1.0 wrote them from these arrays, through its Python interface."""

from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
DATA = HERE / "data"
TYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]
SHAPE = (5, 9, 11)


def ramp(offset=0):
    z, y, x = np.indices(SHAPE)
    return (x + 16 * y + 256 * z + offset).astype(np.float32)


def wind(offset=0):
    z, y, x = np.indices(SHAPE)
    return np.stack([x - y, y * z + offset], axis=-1).astype(np.int16)


def extremes(dtype):
    """A plane with the ends of the type's range, and for a floating type what is not finite."""
    values = np.arange(6 * 7).reshape(1, 6, 7).astype(dtype)
    limits = np.iinfo(dtype) if values.dtype.kind in "iu" else np.finfo(dtype)
    values[0, 1, 2], values[0, 4, 5] = limits.min, limits.max
    if values.dtype.kind == "f":
        values[0, 2, :3] = np.nan, np.inf, -0.0
    return values


def terraces():
    """Large enough for a range pyramid of several pages."""
    z, y, x = np.ogrid[:40, :64, :125]
    values = (x // 64 + 2 * (y // 32) + 4 * (z // 32)).astype(np.uint8)
    values[37, 51, 99] = 200
    return values
