"""The data that the tests of the Python package share."""

import importlib.util
from pathlib import Path

import numpy as np
from support.arrays import noise

import libidx

SOURCE = Path(__file__).resolve().parents[3]
SHAPE = (19, 37, 45)
STEPS = (0, 10, 25)
QUICK = {"sync": False}
SMALL = QUICK | {"bits_per_block": 8, "blocks_per_file": 8}
GEOMETRY = libidx.Geometry(origin=(1, 2, 3), spacing=(0.5, 0.25, 2))


def pressure(step):
    return noise(SHAPE, "float32", step)


def velocity(step):
    return noise((*SHAPE, 3), "int16", step)


def write_run(path):
    fields = [libidx.Field("pressure", "float32", units="Pa"), libidx.Field("velocity", "int16", 3, "m/s")]
    with libidx.Writer(path, SHAPE, fields, geometry=GEOMETRY, options=SMALL) as writer:
        for number in STEPS:
            with writer.begin_step(number, time=number / 4, attributes={"cycle": 7 * number}) as step:
                step.put("pressure", pressure(number))
                step.put("velocity", velocity(number))
    return path


def store(path, array, step=0, **options):
    """Writes or replaces a step of the field f."""
    libidx.write(path, {"f": array}, step=step, existing="append", overwrite=True, options=SMALL | options)
    return path


def store_as_another_writer(path, array, start=(0, 0, 0), keep=None):
    """Plain IDX from the tests' own model of the format. `start` is x, y, z."""
    spec = importlib.util.spec_from_file_location("format_model", SOURCE / "tests/libidx/foreign/format_model.py")
    model = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(model)
    size = array.shape[::-1]
    template = model.covering_template(np.add(size, start))
    keys = {"version": 6, "box": model.box_text(size, start), "fields": f"f {array.dtype}", "bits": template}
    model.write_header(path, keys | {"bitsperblock": 8, "blocksperfile": 4, "filename_template": "./old/%04x.bin"})
    (path.parent / "old").mkdir(exist_ok=True)
    addresses = model.hz_grid(template, array.shape, start)
    model.write_blocks(lambda block: path.parent / f"old/{block:04x}.bin", [array], addresses, 8, 4, keep=keep)
    return path
