"""What we write with zfp, against OpenVisus, PIDX's files and the bare library, and on real data."""

import re

import h5py
import numpy as np
import pytest
from format_model import edit_header, get_entry, hz_grid, read_header
from pidx_model import zfp_at_rate
from support.arrays import assert_same, assert_visus_reads, convert, damage_first_block, info, read, step_folder
from support.programs import error_line, run

ZFP = 8


@pytest.fixture
def dataset(tmp_path):
    return tmp_path / "run.idx"


@pytest.fixture(scope="module")
def vorticity(shared_dir):
    return np.fromfile(shared_dir / "real-data/vorticity.128_128_41", "<f4").reshape(41, 128, 128)


def settings(*assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def waves(shape, dtype="float32"):
    z, y, x = np.indices(shape)
    return (100 * np.sin(0.11 * x) * np.cos(0.07 * y) + 0.5 * z).astype(dtype)


def largest_error(got, given):
    finite = np.isfinite(given)
    assert_same(got[~finite], given[~finite])
    return np.abs(got[finite].astype(np.float64) - given[finite]).max()


def blocks_of(dataset):
    """The flags and the payload of each block of the first field, by number."""
    slots = int(read_header(dataset)["blocksperfile"])
    blocks = {}
    for path in dataset.with_suffix("").glob("time*/*.bin"):
        content = path.read_bytes()
        for slot in range(slots):
            if (entry := get_entry(path, slot)).size:
                blocks[int(path.stem, 16) + slot] = (entry.flags, content[entry.offset : entry.offset + entry.size])
    return blocks


def stored_bytes(dataset):
    return sum(len(payload) for _, payload in blocks_of(dataset).values())


@pytest.mark.parametrize(("tolerance", "most_share"), [(1e-5, 0.2), (1e-8, 0.6), (1e-15, 1)])
def test_vorticity_keeps_the_bound_and_openvisus_reads_it(visus, dataset, vorticity, tolerance, most_share):
    convert(
        dataset,
        [vorticity],
        *settings(f"codec=zfp:tolerance={tolerance}", "partitions=4", "bits_per_block=12"),
        ranks=3,
    )
    got = read(dataset)
    assert largest_error(got, vorticity) <= tolerance
    assert stored_bytes(dataset) < most_share * vorticity.nbytes
    assert_visus_reads(visus, dataset, got, coarse=True)


def test_a_magnetic_field_in_doubles(visus, dataset, shared_dir):
    with h5py.File(shared_dir / "real-data/example-femm-3d.h5") as file:
        array = file["/data/1/meshes/B/z"][...]
    convert(dataset, [array], *settings("codec=zfp:tolerance=1e-7"))
    got = read(dataset)
    assert 0 < largest_error(got, array) <= 1e-7
    assert_visus_reads(visus, dataset, got)


def test_an_ocean_whose_land_holds_fill_values(visus, dataset, shared_dir):
    # In classic NetCDF, the file's last variable is its last bytes.
    content = (shared_dir / "real-data/archv.0021_016_00_3zu.nc").read_bytes()
    array = np.frombuffer(content[-4 * 33 * 52 * 57 :], ">f4").astype("float32").reshape(33, 52, 57)
    assert (array > 1e30).sum() == 55311
    convert(dataset, [array], *settings("codec=zfp:tolerance=0.001", "bits_per_block=8"))
    got = read(dataset)
    assert 0 < largest_error(got, array) <= 0.001
    assert_visus_reads(visus, dataset, got)
    refusal = convert(dataset.with_name("chunks.idx"), [array], *settings("codec=zfp:rate=16"), status=None)
    assert refusal.returncode != 0
    x, y, z = re.search(r"field 'data' has 1.2676\d*e\+30 at (\d+),(\d+),(\d+)", refusal.stderr).groups()
    assert array[int(z), int(y), int(x)] > 1e30
    assert not dataset.with_name("chunks.idx").exists()


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((1, 130, 75), []),
        ((33, 17, 65), ["layout=hz"]),
        # Each partition is flat, and the dataset is not.
        ((2, 60, 70), ["template=V20010101010101", "partitions=2"]),
        ((2, 60, 70), ["template=V20010101010101", "partitions=2", "index=local"]),
        ((21, 40, 37), ["partitions=8", "index=global"]),
    ],
)
def test_openvisus_reads_any_layout(visus, dataset, shape, options):
    array = waves(shape, "float64")
    convert(dataset, [array], *settings("codec=zfp:tolerance=0.01", "bits_per_block=9", *options))
    got = read(dataset)
    assert largest_error(got, array) <= 0.01
    run("idx", "merge", dataset)
    assert_visus_reads(visus, dataset, got, coarse=True)


@pytest.mark.parametrize("odd", [np.nan, np.inf, 1.2676506e30])
def test_only_the_blocks_that_zfp_cannot_hold_are_lossless(visus, dataset, odd):
    array = waves((32, 32, 64))
    array[3:6, 2:9, 1:5] = odd
    convert(dataset, [array], *settings("codec=zfp:tolerance=0.01", "bits_per_block=9"))
    got = read(dataset)
    assert 0 < largest_error(got, array) <= 0.01
    assert_visus_reads(visus, dataset, got)
    holders = hz_grid(read_header(dataset)["bits"], array.shape)[3:6, 2:9, 1:5] >> 9
    assert {number for number, (flags, _) in blocks_of(dataset).items() if flags & 15 != ZFP} == set(holders.flat)


def test_padding_costs_neither_accuracy_nor_bytes(tmp_path):
    """Beside zeros, values this far from zero would need many more bits."""
    array = 1e4 + waves((32, 32, 32)) / 100
    sizes = {}
    for edge in (32, 29):
        path = tmp_path / f"edge{edge}.idx"
        part = array[:edge, :edge, :edge]
        convert(path, [part], *settings("codec=zfp:tolerance=0.01"))
        assert 0 < largest_error(read(path), part) <= 0.01
        sizes[edge] = stored_bytes(path)
    assert sizes[29] < 1.1 * sizes[32]


def test_openvisus_is_said_not_to_read_vectors_and_chunks(tmp_path):
    array = waves((8, 9, 10))
    for name, values, codec in [("vectors", np.stack([array, -array], -1), "tolerance=1"), ("chunks", array, "rate=8")]:
        convert(tmp_path / f"{name}.idx", [values], *settings(f"codec=zfp:{codec}"))
        assert "cannot decode zfp" in run("idx", "info", tmp_path / f"{name}.idx").stdout


@pytest.mark.parametrize("ranks", [None, 3])
def test_chunks_are_pidxs_byte_for_byte(dataset, shared_dir, ranks):
    theirs = shared_dir / "corpus/pidx_4rank_zfp/data.idx"
    options = settings("codec=zfp:rate=8", "template=V1020210210012012", "bits_per_block=11", "blocks_per_file=64")
    convert(dataset, [waves((32, 32, 64))], *options, ranks=ranks)
    assert blocks_of(dataset) == blocks_of(theirs)
    ours, pidxs = read_header(dataset), read_header(theirs)
    for key in ("bits", "bitsperblock", "compression type"):
        assert ours[key] == pidxs[key]
    assert float(ours["compression bit rate"]) == float(pidxs["compression bit rate"])
    assert pidxs["box"].startswith(ours["box"])


def test_pidxs_chunks_read_at_a_lower_rate(dataset, shared_dir):
    out = dataset.with_suffix(".npy")
    run("idx", "read", shared_dir / "corpus/pidx_4rank_zfp/data.idx", "--field", "a", "--rate", 2, "--out", out)
    assert_same(np.load(out), zfp_at_rate(waves((32, 32, 64)), 2)[1])


def test_vorticity_at_lower_rates_and_coarse_levels(dataset, vorticity):
    convert(dataset, [vorticity], *settings("codec=zfp:rate=16"), ranks=3)
    assert stored_bytes(dataset) < 1.02 * 2 * 44 * 128 * 128
    assert_same(read(dataset), zfp_at_rate(vorticity, 16)[1])
    lower = zfp_at_rate(vorticity, 2.5)[1]
    assert_same(read(dataset, "--rate", 2.5), lower)
    level = len(info(dataset)["template"]) - 1 - 9
    assert_same(read(dataset, "--rate", 2.5, "--level", level), lower[::8, ::8, ::8])


def test_a_vectors_components_lie_together(dataset):
    array = np.stack([waves((8, 8, 16)), -2 * waves((8, 8, 16))], -1)
    convert(dataset, [array], *settings("codec=zfp:rate=4"))
    chunks = np.frombuffer(blocks_of(dataset)[0][1], np.uint8).reshape(16, 2, 32)
    addresses = hz_grid(read_header(dataset)["bits"], (2, 2, 4))
    for component in range(2):
        assert_same(chunks[addresses, component].ravel(), zfp_at_rate(array[..., component], 4)[0])


def test_chunks_read_as_pidxs_without_our_key(dataset):
    array = waves((9, 14, 22))
    convert(dataset, [array], *settings("codec=zfp:rate=6"))
    edit_header(dataset, {"libidx": None})
    assert_same(read(dataset), zfp_at_rate(array, 6)[1])


def test_a_partition_of_the_local_index_is_a_dataset_of_chunks(dataset):
    array = waves((16, 16, 32))
    convert(dataset, [array], *settings("codec=zfp:rate=6", "partitions=2", "index=local", "template=V0012012012012"))
    run("idx", "read", step_folder(dataset, 0) / "p0001-header.idx", "--field", "data", "--out", "part.npy")
    assert_same(np.load("part.npy"), zfp_at_rate(array, 6)[1][..., 16:])


@pytest.mark.parametrize("codec", ["tolerance=0.125", "rate=8"])
def test_damage_is_named_in_samples_and_salvaged(dataset, codec):
    convert(dataset, [waves((32, 32, 64))], *settings(f"codec=zfp:{codec}", "bits_per_block=12"))
    sound = read(dataset)
    damage_first_block(step_folder(dataset, 0) / "0000.bin")
    assert "region 0,0,0,64,32,32" in error_line("idx", "read", dataset, "--field", "data", "--out", "out.npy")
    assert "region 0,0,0,64,32,32" in run("idx", "verify", dataset, status=1).stdout
    salvaged = read(dataset, "--damaged", "fill")
    lost = salvaged != sound
    assert not salvaged[lost].any()
    assert 4000 < lost.sum() <= 2**12


@pytest.mark.parametrize(("codec", "old", "new"), [("tolerance=0.125", "0.125", "0.25"), ("rate=8.5", "8.5", "4.5")])
def test_an_edited_header_is_noticed(dataset, codec, old, new):
    convert(dataset, [waves((8, 9, 10))], *settings(f"codec=zfp:{codec}"))
    keys = read_header(dataset)
    edited = ("fields", "compression bit rate", "libidx")
    edit_header(dataset, {key: keys[key].replace(old, new) for key in edited if key in keys})
    assert "does not fit its step 0" in error_line("idx", "read", dataset, "--field", "data", "--out", "out.npy")
