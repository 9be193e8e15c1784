"""PIDX's forms, written by a model that is checked against PIDX's own files."""

import shutil

import numpy as np
import pytest
from format_model import edit_header, get_entry
from pidx_model import STEP_DIRECTORY, size_of, tiles, write_partitioned, write_plain, write_raw
from reading import assert_reads, extreme, find, random_query, read, read_error
from support.arrays import assert_same, info, noise
from support.programs import run


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.idx"


def scalars(shape):
    return {"a": noise(shape, "float32"), "b": noise(shape, "float64", 1)}


def mixed(shape):
    return scalars(shape) | {"v": noise((*shape, 3), "float32", 2), "w": noise((*shape, 2), "float64", 3)}


def with_integers(shape):
    return {"i": noise(shape, "int32"), "rgb": noise((*shape, 3), "uint8")} | mixed(shape)


def assert_sound(path, fields):
    generator = np.random.default_rng(0)
    for name, array in fields.items():
        assert_reads(path, name, array)
        for _ in range(2):
            options, slices = random_query(generator, size_of(array))
            assert_reads(path, name, array[slices], *options)
    last = array.reshape(*array.shape[:3], -1)
    assert find(path, name, "--max", "--component", last.shape[3] - 1) == [(0, *extreme(last[..., -1], "max"))]
    assert "never written" not in run("idx", "verify", path).stderr


def payloads(path, slots):
    content, entries = path.read_bytes(), [get_entry(path, slot) for slot in range(slots)]
    return [content[entry.offset : entry.offset + entry.size] for entry in entries]


def test_the_model_writes_what_pidx_does(shared_dir, tmp_path):
    corpus = shared_dir / "corpus"
    z, y, x = np.indices((32, 32, 64))
    smooth = (100 * np.sin(0.11 * x) * np.cos(0.07 * y) + 0.5 * z).astype("float32")
    write_plain(tmp_path / "zfp.idx", {"a": smooth}, compression=2, rate=8, block_bits=5, per_file=64)
    # PIDX's template for this size starts otherwise, so the blocks hold the same chunks in another order.
    ours, theirs = (
        b"".join(payloads(folder / STEP_DIRECTORY / "00.bin", 64))
        for folder in (tmp_path / "zfp", corpus / "pidx_4rank_zfp/data")
    )
    chunks = [{content[at : at + 64] for at in range(0, len(content), 64)} for content in (ours, theirs)]
    assert chunks[0] == chunks[1]

    fields = {name: read(corpus / "pidx_4rank_raw/data.idx", name)[0] for name in "av"}
    write_raw(tmp_path / "data.idx", fields, [[patch] for patch in tiles((30, 20, 12), (16, 16, 16))])
    for name in ["data_OFFSET", "data_SIZE", *(f"data/{STEP_DIRECTORY}/{rank}_0" for rank in range(4))]:
        assert (tmp_path / name).read_bytes() == (corpus / "pidx_4rank_raw" / name).read_bytes()


@pytest.mark.parametrize("short", [False, True])
def test_plain_files(visus, path, short):
    fields = with_integers((11, 13, 21))
    write_plain(path, fields, short=short, per_file=8)
    assert_sound(path, fields)
    theirs = visus.LoadDataset(str(path)).read(field="w")
    assert info(path)["openvisus_readable"] == np.array_equal(theirs, fields["w"]) == (not short)


@pytest.mark.parametrize("shape", [(10, 13, 23), (1, 9, 150), (3, 2, 5)])
@pytest.mark.parametrize("rate", [None, 0.5, 5, 32])
def test_scalar_chunks_with_padded_edges(path, shape, rate):
    fields = scalars(shape)
    write_plain(path, fields, compression=2 if rate else 1, rate=rate, block_bits=2, short=True)
    assert_sound(path, fields)


@pytest.mark.parametrize("restructure", [(8, 8, 8), (12, 4, 16), (24, 16, 16)])
@pytest.mark.parametrize("rate", [None, 16])
def test_vector_chunks(path, restructure, rate):
    fields = (mixed if rate else with_integers)((16, 16, 24))
    write_plain(path, fields, compression=2 if rate else 1, rate=rate, restructure=restructure, block_bits=3)
    assert_sound(path, fields)


def test_vector_chunks_in_boxes_that_overhang_are_refused(path):
    fields = mixed((8, 8, 12))
    write_plain(path, fields, compression=1, block_bits=1)
    assert_reads(path, "a", fields["a"])
    assert "(restructure box size)" in read_error(path, "v")


@pytest.mark.parametrize(
    ("shape", "counts", "options"),
    [
        ((11, 21, 27), (2, 2, 1), {"short": True}),
        ((17, 5, 40), (4, 1, 2), {}),
        ((17, 5, 40), (4, 2, 2), {"empty_headers": True, "short": True}),
        ((8, 24, 24), (2, 2, 1), {"compression": 1, "block_bits": 2}),
        ((24, 8, 40), (4, 1, 2), {"compression": 2, "rate": 12, "block_bits": 3, "short": True}),
    ],
)
def test_partitions(path, shape, counts, options):
    fields = mixed(shape)
    write_partitioned(path, fields, counts, (16, 16, 16), **options)
    assert_sound(path, fields)


@pytest.mark.parametrize("harm", ["remove", "garble"])
def test_a_lost_partition_is_damage(path, harm):
    array = noise((8, 8, 24))
    write_partitioned(path, {"a": array}, (2, 1, 1), (16, 8, 8))
    second = path.with_stem("run_1")
    second.unlink() if harm == "remove" else edit_header(second, {"partition offset": "here"})
    line = read_error(path, "a")
    assert "field 'a', step 0, region 16,0,0,24,8,8" in line
    assert str(second) in line
    assert str(second) in run("idx", "verify", path, status=1).stdout
    assert_reads(path, "a", array[..., :16], "--box", "0,0,0,16,8,8")
    array[..., 16:] = 0
    assert_same(read(path, "a", "--damaged", "fill")[0], array)


def test_partitions_that_overlap_are_refused(path):
    write_partitioned(path, scalars((8, 8, 24)), (2, 1, 1), (16, 8, 8))
    edit_header(path.with_stem("run_1"), {"partition offset": "8 0 0"})
    assert "overlaps" in read_error(path, "a")


def test_chunks_that_were_never_written(path):
    array = np.abs(noise((32, 32, 64))) + 1
    write_plain(path, {"a": array}, compression=1, block_bits=2, keep=lambda block: block < 2)
    stored = np.zeros(array.shape, bool)
    for _, place in tiles((64, 32, 32), (32, 16, 16)):
        stored[place][:4, :4, :4] = True
    samples, warnings = read(path, "a")
    assert_same(samples, np.where(stored, array, 0))
    assert "never written" in warnings
    assert "never written" in read_error(path, "a", "--missing", "error")
    assert find(path, "a", "--min") == [(0, *extreme(array, "min", stored))]


def write_scattered_patches(path, fields):
    patches = list(tiles(size_of(fields["a"]), (8, 5, 6)))
    np.random.default_rng(0).shuffle(order := np.arange(len(patches)))
    write_raw(path, fields, [[patches[k] for k in part] for part in np.split(order, [1, 1, 4])])
    return patches[order[0]]


def test_raw_mode_with_several_patches_a_rank(path):
    fields = with_integers((11, 13, 21))
    write_scattered_patches(path, fields)
    assert_sound(path, fields)


@pytest.mark.parametrize("harm", ["remove", "cut"])
def test_a_lost_patch_is_damage(path, harm):
    fields = scalars((11, 13, 21))
    (x, y, z), place = write_scattered_patches(path, fields)
    patch = path.with_suffix("") / STEP_DIRECTORY / "0_0"
    patch.unlink() if harm == "remove" else patch.write_bytes(patch.read_bytes()[:-1])
    line = read_error(path, "b")
    assert f"field 'b', step 0, region {x},{y},{z}," in line
    assert str(patch) in line
    assert str(patch) in run("idx", "verify", path, status=1).stdout
    fields["b"][place] = 0
    assert_same(read(path, "b", "--damaged", "fill")[0], fields["b"])

    shutil.rmtree(patch.parent)
    assert "never written" in read(path, "b")[1]
    assert find(path, "b", "--max") == []


def test_patches_that_overlap_are_refused(path):
    first, second, _ = tiles((24, 8, 8), (8, 8, 8))
    write_raw(path, scalars((8, 8, 24)), [[first], [second, first]])
    assert "run_OFFSET" in read_error(path, "a")
