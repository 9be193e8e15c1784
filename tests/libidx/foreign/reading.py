"""The idx command on datasets that other programs wrote."""

import numpy as np
from support.arrays import assert_same, strict_json
from support.programs import error_line, run


def joined(numbers):
    return ",".join(str(number) for number in numbers)


def read(dataset, field, *options):
    """The samples, indexed [z, y, x] or [z, y, x, component], and the warnings."""
    result = run("idx", "read", dataset, "--field", field, *options, "--out", "out.npy")
    return np.load("out.npy"), result.stderr


def assert_reads(dataset, field, expected, *options):
    """Exactly, and without a warning."""
    samples, warnings = read(dataset, field, *options)
    assert warnings == ""
    assert_same(samples, expected)


def read_error(dataset, field, *options):
    return error_line("idx", "read", dataset, "--field", field, *options, "--out", "out.npy")


def find(dataset, field, *options):
    """A list of (step, [x, y, z], value)."""
    matches = strict_json(run("idx", "find", dataset, "--field", field, "--json", *options).stdout)
    return [(match["step"], match["position"], match["value"]) for match in matches]


def extreme(array, kind, stored=True, lo=(0, 0, 0)):
    """The position and value of the first "max" or "min" among the samples that are `stored`."""
    places = np.argwhere(np.broadcast_to(stored, array.shape))
    values = array[tuple(places.T)]
    best = values.argmax() if kind == "max" else values.argmin()
    return (places[best][::-1] + lo).tolist(), values[best].item()


def random_query(generator, size, lo=(0, 0, 0)):
    """The options for a box and a stride with at least one sample, and its slices in an array that starts at `lo`."""
    starts, ends, strides, slices = [], [], [], []
    for low, length in zip(lo, size, strict=True):
        stride = int(generator.choice([1, 2, 3, 4, 8]))
        if -low % stride >= length:
            stride = 1
        kept = int(generator.choice(np.arange(low + -low % stride, low + length, stride)))
        starts.append(int(generator.integers(low, kept + 1)))
        ends.append(int(generator.integers(kept, low + length)) + 1)
        strides.append(stride)
        slices.insert(0, slice(starts[-1] + -starts[-1] % stride - low, ends[-1] - low, stride))
    return ["--box", joined(starts + ends), "--stride", joined(strides)], tuple(slices)
