"""What the real OpenVisus writes, in combinations that the corpus lacks."""

import numpy as np
import pytest
from format_model import box_text, edit_header, hz_grid, write_header
from reading import assert_reads, extreme, find, random_query, read, read_error
from support.arrays import TYPES, assert_same, info, noise
from support.programs import error_line, run
from visus_writer import PLAIN_KEYS, PLAIN_SHAPE, load, store, write_plain

FILE_TEMPLATES = [
    "./data/%04x.bin",
    "./data/%01x.bin",
    "./a b/é/%02x/%01x.bin",
    "./data/part%01x_%01x/x%01x.raw",
    "$(CurrentFileDirectory)/data/%09x",
]
TIMES = {
    "": [0],
    "3 4 t%04d/": [3, 4],
    "-2 -1 t%03d/": [-2, -1],
    "10 11 %02x/": [10, 11],
    "7 7 steps/%d_": [7],
    "time%d/ (5,25,20) (1000,1000,1)": [5, 25, 1000],
}


def pick(generator, choices):
    return choices[generator.integers(len(choices))]


def random_grid(generator, least_block_bits=2):
    """Header keys, and the box's corner and shape."""
    axes = pick(generator, [2, 3, 3])
    size = [*generator.integers(3, 24 if axes == 3 else 90, axes).tolist(), 1][:3]
    lo = [*(generator.integers(0, 12, axes) * pick(generator, [0, 1])).tolist(), 0][:3]
    digits = "".join(str(axis) * (lo[axis] + size[axis] - 1).bit_length() for axis in range(axes))
    digits += pick(generator, ["", "", "0", "1"])
    keys = {
        "version": 6,
        "box": box_text(size[:axes], lo),
        "bits": "V" + "".join(generator.permutation(list(digits))),
        "bitsperblock": max(least_block_bits, len(digits) - generator.integers(-1, 8)),
        "blocksperfile": pick(generator, [1, 2, 3, 8, 21, 300]),
        pick(generator, ["interleave block", "interleave"]): pick(generator, [0, 0, 1, 2, 3, 4]),
        "filename_template": pick(generator, FILE_TEMPLATES),
    }
    return keys, lo, tuple(size[::-1])


def random_field(generator, name, shape):
    dtype, components = pick(generator, TYPES), pick(generator, [1, 1, 2, 3, 4])
    codecs = ["", "default_compression(zip)", "default_compression(lz4)", "compressed", "compression(lz4)"]
    layouts = ["", "default_layout(hzorder)", "default_layout(row_major)", "format(0)", "format(1)", "layout(hz)"]
    kind = pick(generator, [f"{dtype}[{components}]", f"{components}*{dtype}"])
    text = f"{name} {kind} {pick(generator, codecs)} description(a + b (c)) {pick(generator, layouts)}"
    return text, noise(shape + (components,) * (components > 1), dtype, generator.integers(1000))


@pytest.mark.parametrize("seed", range(60))
def test_lossless_combinations(visus, tmp_path, seed):
    generator = np.random.default_rng(seed)
    path = tmp_path / "run.v2.idx"
    keys, lo, shape = random_grid(generator)
    fields = {name: random_field(generator, name, shape) for name in ["f", "g/h", "ü"][: generator.integers(1, 4)]}
    time = pick(generator, list(TIMES))
    keys |= {"fields": "\n+ ".join(text for text, _ in fields.values()), **({"time": time} if time else {})}
    if seed % 4 == 0:
        keys["arco"] = generator.integers(2000, 20000)
    write_header(path, keys)
    for step in TIMES[time]:
        for name, (_, array) in fields.items():
            store(visus, path, np.roll(array, step), name, step, lo)

    step = pick(generator, TIMES[time])
    for name, (_, array) in fields.items():
        assert_reads(path, name, np.roll(array, step), "--step", step)
    options, slices = random_query(generator, shape[::-1], lo)
    assert_reads(path, name, np.roll(array, step)[slices], "--step", step, *options)
    last = np.roll(array, step).reshape(*shape, -1)
    found = find(path, name, "--max", "--step", step, "--component", last.shape[3] - 1)
    assert found == [(step, *extreme(last[..., -1], "max", lo=lo))]
    assert "never written" not in run("idx", "verify", path).stderr
    described = info(path)
    assert [entry["step"] for entry in described["steps"]] == TIMES[time]
    assert described["openvisus_readable"]
    files = [file for file in tmp_path.glob("*/**/*") if file.is_file()]
    assert described["stored_bytes"] == sum(file.stat().st_size for file in files)

    if time:
        edit_header(path, {"time": "* * " + next(word for word in time.split() if "%" in word)})
        assert [entry["step"] for entry in info(path)["steps"]] == TIMES[time]


@pytest.mark.parametrize("seed", range(12))
def test_partial_writes(visus, tmp_path, seed):
    generator = np.random.default_rng(100 + seed)
    path = tmp_path / "run.idx"
    keys, lo, shape = random_grid(generator)
    keys |= {"bitsperblock": 3, "fields": "f int16 default_compression(lz4) default_value(-3)"}
    write_header(path, keys | ({"arco": 16} if seed % 3 == 0 else {}))
    place = tuple(slice(length // 3, length // 3 + -(-length // 4)) for length in shape)
    expected = np.full(shape, 0xFDFD, np.uint16).view(np.int16)
    expected[place] = generator.integers(0, 9999, expected[place].shape)
    store(visus, path, expected[place], lo=[low + part.start for low, part in zip(lo, place[::-1], strict=True)])

    samples, warnings = read(path, "f")
    assert_same(samples, expected)
    assert "never written" in warnings
    blocks = hz_grid(keys["bits"], shape, lo) >> 3
    stored = np.isin(blocks, blocks[place])
    assert find(path, "f", "--min") == [(0, *extreme(expected, "min", stored, lo))]
    assert f" {np.unique(blocks[~stored]).size} blocks were never written" in run("idx", "verify", path).stderr


# The two halves of the name, and the error that the first allows in values of about 1.
ZFP_MODES = [
    ("reversible", "reversible", 0),
    ("reversible", "16", 0),
    ("", "", 0),
    ("precision=20", "20", 0.01),
    ("24", "precision=8", 0.001),
    ("0", "64", 1e-5),
    ("100", "100", 1e-5),
    ("accuracy=0.01", "accuracy=0.01", 0.01),
    ("0.001", "reversible", 0.001),
    ("accuracy=0.05e1", "0.5", 0.5),
    ("accuracy=1", "accuracy=1", 1),
]


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])
@pytest.mark.parametrize("number", range(len(ZFP_MODES)))
def test_zfp(visus, tmp_path, number, dtype):
    encoder, decoder, tolerance = ZFP_MODES[number]
    generator = np.random.default_rng([number, TYPES.index(dtype)])
    path = tmp_path / "run.idx"
    keys, lo, shape = random_grid(generator, least_block_bits=4)
    layout = pick(generator, ["hzorder", ""])
    field = f"f {dtype} default_layout({layout}) default_compression(%s)"
    keys |= {
        "fields": field % (f"zfp-{encoder}-{decoder}" if encoder else "zfp"),
        "arco": pick(generator, [0, 0, 4096]),
    }
    write_header(path, keys)
    # zfp's lossy modes need room above an integer's highest bit.
    array = noise(shape, dtype) if "float" in dtype else noise(shape, dtype) // 16
    store(visus, path, array, lo=lo)

    samples, warnings = read(path, "f")
    assert warnings == ""
    if "float" in dtype or tolerance == 0:
        assert np.abs(samples - array).max() <= tolerance
    if info(path)["openvisus_readable"]:
        assert_same(load(visus, path, array), samples)
    else:
        assert encoder != decoder or not encoder
        edit_header(path, {"fields": field % "zfp-{0}-{0}".format(encoder or "reversible")})
        assert_same(load(visus, path, array), samples)


@pytest.mark.parametrize(
    ("changes", "shape"),
    [
        ({"filename_template": "./all.bin", "blocksperfile": 32, "time": "0 0 t%d/"}, PLAIN_SHAPE),
        (
            {"fields": "f float32 compressed default_compression(lz4) format(0) default_layout(1)", "arco": 512},
            PLAIN_SHAPE,
        ),
        ({"fields": "f float32 compressed()", "arco": 512}, PLAIN_SHAPE),
        ({"fields": "f float32 default_compression(ZIP)", "arco": 512}, PLAIN_SHAPE),
        ({"fields": "f float32 default_compression(unheard)"}, PLAIN_SHAPE),
        ({"interleave": 3, "interleave block": 2, "missing_blocks": 1}, PLAIN_SHAPE),
        ({"box": "0 299", "bits": "V000000000", "bitsperblock": 5}, (1, 1, 300)),
        ({"box": "0 19 0 0 0 8", "bits": "V020202020", "bitsperblock": 5}, (9, 1, 20)),
        ({"box": "0 19 0 13 0 8 0 0 0 0", "bits": "V010101010", "bitsperblock": 5}, (1, 14, 20)),
    ],
)
def test_rare_spellings(visus, tmp_path, changes, shape):
    array = noise(shape)
    path = write_plain(visus, tmp_path / "run.idx", array, changes)
    assert_reads(path, "f", array)
    assert find(path, "f", "--min") == [(0, *extreme(array, "min"))]


@pytest.mark.parametrize(
    "keys",
    [
        {"physic_box": "-1 1 0 7 2.5 3.5"},
        {"logic_to_physic": "2 0 0 5 0 3 0 6 0 0 0.25 7 0 0 0 1"},
        {"logic_to_physic": "0 -2 0 1 2 0 0 2 0 0 1 3 0 0 0 1"},
        {"physic_box": "0 40 0 14 0 90", "logic_to_physic": "3 0 0 0 0 3 0 0 0 0 3 0 0 0 0 1"},
        {"box": "4 19 2 13 1 8", "physic_box": "0 8 1 4 -8 8"},
    ],
)
def test_geometry(visus, tmp_path, keys):
    path = tmp_path / "run.idx"
    write_header(path, PLAIN_KEYS | keys)
    expected = np.array(visus.LoadDataset(str(path)).logicToPhysic().toString().split(), float).reshape(4, 4)[:3]
    described = info(path)
    to_world = np.reshape(described["to_world"] or np.eye(3, 4), (3, 4))
    to_grid = np.diag([*described["spacing"], 1.0])
    to_grid[:3, 3] = described["origin"]
    np.testing.assert_allclose(to_world @ to_grid, expected, atol=1e-5)


@pytest.mark.parametrize("codec", ["jpg", "png"])
@pytest.mark.parametrize("arco", [0, 64])
def test_image_codecs_are_refused(visus, tmp_path, codec, arco):
    keys = {"box": "0 15 0 15", "bits": "V01010101", "bitsperblock": 6, "arco": arco}
    keys["fields"] = f"f uint8 default_compression({codec})"
    path = write_plain(visus, tmp_path / "run.idx", noise((1, 16, 16), "uint8"), keys)
    for line in (read_error(path, "f", "--damaged", "fill"), error_line("idx", "info", path)):
        assert codec in line
        assert "does not support" in line


def test_a_filter_refuses_only_its_field(visus, tmp_path):
    array = noise(PLAIN_SHAPE)
    path = write_plain(visus, tmp_path / "run.idx", array, {"fields": "w float32[2] filter(wavelet) + f float32"})
    assert_reads(path, "f", array)
    assert "filter 'wavelet'" in read_error(path, "w")
    assert "filter 'wavelet'" in error_line("idx", "find", path, "--field", "w", "--max")
    assert "filter 'wavelet'" in run("idx", "info", path).stdout


def test_files_that_a_stray_percent_sent_elsewhere_are_not_read_as_zeros(visus, tmp_path):
    path = write_plain(visus, tmp_path / "run.idx", noise(PLAIN_SHAPE), {"filename_template": "./a%20b/%04x.bin"})
    assert not (tmp_path / "a%20b").exists()
    assert "no placeholder" in read_error(path, "f")
