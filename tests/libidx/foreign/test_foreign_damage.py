"""Zero, never written and damaged, for other writers' blocks."""

import dataclasses
import os

import numpy as np
import pidx_model
import pytest
from format_model import ENTRY_BYTES, Entry, edit_header, get_entry, hz_grid, put_bytes, put_entry, strides
from reading import assert_reads, read, read_error
from support.arrays import assert_same, info, noise
from support.programs import error_line, run
from visus_writer import PLAIN_KEYS, PLAIN_SHAPE, write_plain

ARRAY = noise(PLAIN_SHAPE)
BLOCKS = hz_grid(PLAIN_KEYS["bits"], PLAIN_SHAPE) >> 8
# It holds the blocks 16 to 19, which lie on the finest level.
FILE = "data/t5/0010.bin"
ZFP = "zfp-reversible-reversible"


def dataset_with(visus, folder, codec, more=None):
    keys = {"fields": f"f float32 default_compression({codec})", "time": "5 5 t%d/"}
    return write_plain(visus, folder / "run.idx", ARRAY, keys | (more or {}), step=5)


def change(**words):
    """Each keyword gives a word's new value from its old one."""

    def harm(file, slot):
        entry = get_entry(file, slot)
        put_entry(file, slot, dataclasses.replace(entry, **{k: f(getattr(entry, k)) for k, f in words.items()}))

    return harm


def overwrite(content, at):
    return lambda file, slot: put_bytes(file, get_entry(file, slot).offset + at, content)


def cut(kept):
    return lambda file, slot: os.truncate(file, get_entry(file, slot).offset + kept)


HARMS = {
    "cut within a raw block": ("raw", cut(1000), "ends within"),
    "cut before a block": ("zip", cut(0), "ends before"),
    "cut within a zfp block": (ZFP, cut(8), "ends within"),
    "raw block too small": ("raw", change(size=lambda size: size - 4), "1020 bytes and not 1024"),
    "size past any block": ("zip", change(size=lambda _: 2**32 - 1), "impossible"),
    "offset in the table": ("raw", change(offset=lambda _: 48), "impossible"),
    "offset past the end": ("raw", change(offset=lambda _: 2**64 - 1), "ends before"),
    "unknown codec": ("raw", change(flags=lambda flags: flags | 13), "codec number, 13"),
    "zip taken for raw": ("zip", change(flags=lambda flags: flags & 16), "and not 1024"),
    "flipped zip": ("zip", overwrite(b"\x55\xaa", 40), "zip data is corrupt"),
    "short zip": ("zip", change(size=lambda size: size - 1), "zip data is corrupt"),
    "garbled lz4": ("lz4", overwrite(b"\xff" * 16, 0), "lz4 data is corrupt"),
    "short lz4": ("lz4", change(size=lambda size: size - 1), "lz4 data is corrupt"),
    "garbled zfp": (ZFP, overwrite(bytes(32), 0), "zfp data is corrupt"),
    "short zfp": (ZFP, change(size=lambda size: size - 16), "zfp data is corrupt"),
}


def assert_damaged(path, file, lost, problem, field="f", step=5, array=ARRAY):
    line = read_error(path, field, "--missing", "fill")
    assert f"field '{field}', step {step}, region " in line
    assert f" in {file} is damaged: " in line
    assert problem in line
    region = [int(number) for number in line.split("region ")[1].split()[0].split(",")]
    assert lost[region[2] : region[5], region[1] : region[4], region[0] : region[3]].any()

    samples, warnings = read(path, field, "--damaged", "fill")
    assert_same(samples, np.where(lost, 0, array))
    assert warnings.count("damaged samples") == 1
    assert str(file) in warnings
    assert "damaged" in info(path)["steps"][0]["problem"]
    assert str(file) in error_line("idx", "find", path, "--field", field, "--max")
    verified = run("idx", "verify", path, status=1)
    assert "never written" not in verified.stderr
    listed = verified.stdout.splitlines()
    assert listed
    assert all(f"step {step}, region " in line and str(file) in line for line in listed)


@pytest.mark.parametrize("name", HARMS)
def test_one_damaged_block(visus, tmp_path, name):
    codec, harm, problem = HARMS[name]
    path = dataset_with(visus, tmp_path, codec)
    file = tmp_path / FILE
    slot = max(range(4), key=lambda slot: get_entry(file, slot).offset)
    harm(file, slot)
    assert_damaged(path, file, np.equal(BLOCKS, 16 + slot), problem)
    # The finest level is odd x.
    assert_reads(path, "f", ARRAY[..., ::2], "--stride", "2,1,1")


@pytest.mark.parametrize("word", ["offset", "size"])
def test_an_entry_without_offset_or_size_is_a_missing_block(visus, tmp_path, word):
    path = dataset_with(visus, tmp_path, "raw")
    change(**{word: lambda _: 0})(tmp_path / FILE, 1)
    assert "never written" in read_error(path, "f", "--missing", "error")


@pytest.mark.parametrize("kept", [0, 17, 2 * ENTRY_BYTES + 1])
def test_a_file_cut_within_its_table(visus, tmp_path, kept):
    path = dataset_with(visus, tmp_path, "raw")
    os.truncate(tmp_path / FILE, kept)
    assert_damaged(path, tmp_path / FILE, BLOCKS // 4 == 4, "block table")


@pytest.mark.parametrize("codec", ["raw", "zip", "lz4", ZFP])
@pytest.mark.parametrize("kept", [0, 24])
def test_a_cut_arco_file(visus, tmp_path, codec, kept):
    path = dataset_with(visus, tmp_path, codec, {"arco": 1024})
    file = tmp_path / "run/5/f/0000/0000/0000/0010.bin"
    os.truncate(file, kept)
    assert_damaged(path, file, BLOCKS == 16, "")


def test_zfp_under_the_wrong_mode_is_not_decoded(visus, tmp_path):
    path = dataset_with(visus, tmp_path, "zfp-20-20")
    edit_header(path, {"fields": "f float32 default_compression(zfp-12-12)"})
    assert "was not made as 'zfp-12-12'" in read_error(path, "f")
    for name in ("zip", "zfp-rate=8-rate=8", "zfp-20", "zfp-accuracy=1e-3-accuracy=1e-3"):
        edit_header(path, {"fields": f"f float32 default_compression({name})"})
        assert f"'{name}' names no zfp mode" in read_error(path, "f", "--damaged", "fill")


def test_a_short_pidx_file_may_lack_only_what_lies_outside_the_box(tmp_path):
    path, array = tmp_path / "run.idx", noise((11, 13, 21))
    pidx_model.write_plain(path, {"a": array}, short=True)
    file = max((tmp_path / "run").glob("*/*.bin"))
    slot = max(range(4), key=lambda slot: get_entry(file, slot).offset)
    assert file.stat().st_size < get_entry(file, slot).offset + get_entry(file, slot).size
    assert_reads(path, "a", array)
    os.truncate(file, file.stat().st_size - 1)
    blocks = hz_grid(pidx_model.covering_template((21, 13, 11)), array.shape) >> 7
    assert_damaged(path, file, blocks == int(file.stem, 16) + slot, "ends within", "a", 0, array)


def test_cut_chunks(tmp_path):
    path, array = tmp_path / "run.idx", noise((16, 16, 16))
    pidx_model.write_plain(path, {"a": array}, compression=2, rate=8, block_bits=3)
    file = tmp_path / "run" / pidx_model.STEP_DIRECTORY / "04.bin"
    cut(100)(file, 3)
    chunks = hz_grid(pidx_model.covering_template((4, 4, 4)), (4, 4, 4)) >> 3 == 7
    assert_damaged(path, file, np.kron(chunks, np.ones((4, 4, 4), bool)), "ends within", "a", 0, array)


def covering_samples(stored):
    """Each sample that is not stored takes, if it can, that of the finest level whose block is there."""
    present = set(BLOCKS[stored].tolist())

    def value(z, y, x):
        if stored[z, y, x]:
            return ARRAY[z, y, x]
        block = int(BLOCKS[z, y, x])
        while block not in present:
            block //= 2
        sx, sy, sz = strides(PLAIN_KEYS["bits"], 8 + block.bit_length())
        return value(z - z % sz, y - y % sy, x - x % sx)

    return np.vectorize(value)(*np.indices(PLAIN_SHAPE))


@pytest.mark.parametrize("seed", range(4))
def test_never_written_blocks(visus, tmp_path, seed):
    path = dataset_with(visus, tmp_path, "lz4")
    lost = [block for block in np.random.default_rng(seed).permutation(np.unique(BLOCKS))[:12].tolist() if block > 0]
    for block in lost:
        put_entry(tmp_path / f"data/t5/{block - block % 4:04x}.bin", block % 4, Entry())
    (tmp_path / FILE).unlink()
    stored = ~np.isin(BLOCKS, [*lost, 16, 17, 18, 19])

    for options, expected in (([], np.where(stored, ARRAY, 0)), (["--missing", "coarser"], covering_samples(stored))):
        samples, warnings = read(path, "f", *options)
        assert_same(samples, expected)
        assert "never written" in warnings
        assert "damaged" not in warnings
    line = read_error(path, "f", "--missing", "error", "--damaged", "fill")
    assert "field 'f', step 5, region " in line
    assert "never written" in line
    verified = run("idx", "verify", path, ranks=3 if seed == 0 else None)
    assert f" {np.unique(BLOCKS[~stored]).size} blocks were never written" in verified.stderr
    assert f" {np.unique(BLOCKS[stored]).size} blocks " in verified.stdout


def test_zeros_are_data(visus, tmp_path):
    zeros = np.zeros_like(ARRAY)
    for codec in ("zip", "lz4", "zfp-16-16"):
        keys = {"fields": f"f float32 default_compression({codec})", "filename_template": f"./{codec}/%02x"}
        assert_reads(write_plain(visus, tmp_path / "run.idx", zeros, keys), "f", zeros, "--missing", "error")
