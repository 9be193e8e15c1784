"""Moves numpy arrays into and out of datasets with the idx command."""

import json

import numpy as np
from support.programs import run

TYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]
# Gives even a small grid many blocks and files.
SMALL_BLOCKS = ["--set", "bits_per_block=8", "--set", "blocks_per_file=8"]


def noise(shape, dtype="float32", seed=0):
    """Seeded samples. Integers cover their whole range."""
    generator = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return generator.standard_normal(shape).astype(dtype)
    return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype=dtype, endpoint=True)


def save(folder, *arrays):
    paths = [folder / f"input{number}.npy" for number in range(len(arrays))]
    for path, array in zip(paths, arrays, strict=True):
        np.save(path, array)
    return paths


def convert(dataset, arrays, *options, **run_options):
    """Writes a list of arrays as steps or, with a --field for each, as fields."""
    return run("idx", "convert", *save(dataset.parent, *arrays), dataset, "--set", "sync=off", *options, **run_options)


def read(dataset, *options, field="data"):
    out = dataset.parent / "output.npy"
    result = run("idx", "read", dataset, "--field", field, *options, "--out", out)
    assert result.stdout == ""
    return np.load(out)


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def info(dataset, *options):
    return strict_json(run("idx", "info", dataset, "--json", *options).stdout)


def at_level(array, template, level):
    """The samples of levels 0 to `level`: each later digit of the template doubles its axis's stride."""
    x, y, z = (2 ** template[level + 1 :].count(digit) for digit in "012")
    return array[::z, ::y, ::x]


def assert_same(actual, expected):
    """Bit for bit."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    bits = f"u{expected.itemsize}"
    np.testing.assert_array_equal(actual.view(bits), expected.view(bits))


def step_folder(dataset, step):
    return dataset.with_suffix("") / f"time{step:09d}"


def flip_byte(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 0x10
    path.write_bytes(content)


def damage_first_block(path):
    """Flips a byte of the first block that a binary file's table lists."""
    entries = np.frombuffer(path.read_bytes(), ">u4", count=90)[10:].reshape(8, 10)
    flip_byte(path, int(entries[entries[:, 4] > 0][0, 2]))


def assert_visus_reads(visus, dataset, array, field="data", step=0, coarse=False):
    opened = visus.LoadDataset(str(dataset))
    template = info(dataset)["template"]
    for level in range(0 if coarse else len(template) - 1, len(template)):
        expected = at_level(array, template, level)
        # It leaves out axes that have one sample.
        assert_same(opened.read(field=field, time=step, max_resolution=level).squeeze(), expected.squeeze())
