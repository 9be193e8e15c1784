"""idx convert from NRRD and MetaImage. The files are put together here, after the formats' descriptions."""

import gzip
import zlib
from pathlib import Path

import numpy as np
import pytest
from placed_samples import ROTATION, assert_holds, imported, mesh, positions_in, refusal
from support.arrays import TYPES, assert_same, info, noise, read

VALUES = noise((4, 6, 5), "int16")
INDICES = mesh(range(5), range(6), range(4))
STEPS = ROTATION * [[0.5], [2], [3]]  # A row for each axis.
META_TYPES = ["CHAR", "UCHAR", "SHORT", "USHORT", "INT", "UINT", "LONG_LONG", "ULONG_LONG", "FLOAT", "DOUBLE"]


def spaced(numbers):
    return " ".join(str(number) for number in np.ravel(numbers).tolist())


def vectors(rows, comma=","):
    return " ".join(f"({spaced(row).replace(' ', comma)})" for row in rows)


def encoded(values, encoding, big=False):
    if encoding == "ascii":
        return spaced(values).encode()
    data = (values.byteswap() if big else values).tobytes()
    return {"raw": bytes, "gzip": gzip.compress, "zlib": zlib.compress}[encoding](data)


def nrrd(values, *lines, encoding="raw", big=False, name="in.nrrd", data=None, newline="\n"):
    kind = {"float32": "float", "float64": "double"}.get(values.dtype.name, values.dtype.name)
    header = ["NRRD0005", "# sizes: 1 1", "note:=type: block", f"type: {kind}", f"dimension: {values.ndim}"]
    header += [f"sizes: {spaced(values.shape[::-1])}", f"encoding: {encoding}", f"endian: {'big' if big else 'little'}"]
    text = newline.join([*header, *lines, "", ""]).encode()
    Path(name).write_bytes(text + (encoded(values, encoding, big) if data is None else data))
    return Path(name)


def meta(values, *lines, encoding="raw", big=False, file="LOCAL", channels=1):
    sizes = values.shape[::-1][channels > 1 :]
    header = ["ObjectType = Image", f"NDims = {len(sizes)}", f"DimSize = {spaced(sizes)}"]
    header += [f"BinaryData = {encoding != 'ascii'}", f"BinaryDataByteOrderMSB = {big}"]
    header += [f"CompressedData = {encoding == 'zlib'}", f"ElementNumberOfChannels = {channels}", *lines]
    header += [f"ElementType = MET_{META_TYPES[TYPES.index(values.dtype.name)]}", f"ElementDataFile = {file}", ""]
    path = Path("in.mha" if file == "LOCAL" else "in.mhd")
    path.write_bytes("\n".join(header).encode() + (encoded(values, encoding, big) if file == "LOCAL" else b""))
    return path


CODINGS = [(nrrd, "raw"), (nrrd, "gzip"), (nrrd, "ascii"), (meta, "raw"), (meta, "zlib"), (meta, "ascii")]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("write", "encoding"), CODINGS)
def test_types_and_byte_orders(write, encoding, dtype):
    values = noise(VALUES.shape, dtype)
    little = write(values, encoding=encoding)
    little = little.rename("little" + little.suffix)
    dataset = imported(little, write(values, encoding=encoding, big=True))
    for step in (0, 1):
        assert_same(read(dataset, "--step", step), values)


@pytest.mark.parametrize(
    ("lines", "positions"),
    [
        ([], INDICES),
        (["spacings: 0.5 -2 3"], INDICES * [0.5, -2, 3]),
        (["spacings: 2 2 2", "axis mins: 1 2 3", "centers: cell node ???"], INDICES * 2 + [2, 2, 4]),
        (["axismins: 0 0 0", "axismaxs: 10 10 2", "centerings: cell node cell"], INDICES * [2, 2, 0.5] + [1, 0, 0.25]),
        (
            ["space: LAS", f"space directions: {vectors(np.eye(3))}", "space origin: (1,2,3)"],
            INDICES + np.array([1, 2, 3]),
        ),
        (
            ["space: RAS", f"space directions: {vectors(STEPS, ', ')}", "space origin: (1, 2, 3)"],
            INDICES @ STEPS + [1, 2, 3],
        ),
    ],
)
def test_nrrd_positions(lines, positions):
    assert_holds(imported(nrrd(VALUES, *lines, newline="\r\n")), VALUES, positions)


def test_a_nrrd_plane_in_space():
    path = nrrd(VALUES[0], "space dimension: 3", f"space directions: {vectors(STEPS[:2])}", "space origin: (1,2,3)")
    assert_holds(imported(path), VALUES[:1], INDICES[:1] @ STEPS + [1, 2, 3])


@pytest.mark.parametrize(
    ("place", "lines"),
    [
        (3, []),
        (3, ["space: LPS", f"space directions: none {vectors(np.eye(3))}"]),
        (0, ["kinds: space space space 3-vector"]),
        (1, ["spacings: 1 1 nan 1"]),
    ],
)
def test_nrrd_vectors_on_any_axis(place, lines):
    values = noise((4, 6, 5, 3))
    dataset = imported(nrrd(np.moveaxis(values, 3, place), *lines, 'sample units: "m/s"', encoding="gzip"))
    assert_holds(dataset, values, INDICES)
    assert info(dataset)["fields"][0]["units"] == "m/s"


@pytest.mark.parametrize(
    "write",
    [
        lambda values: nrrd(values, "kinds: space space space time", "spacings: 1 1 1 2", "axis mins: nan nan nan 0"),
        lambda values: nrrd(values, f"space directions: {vectors(np.diag([1, 1, 1, 2]))}", "space origin: (0,0,0,1)"),
        lambda values: meta(values, "ElementSpacing = 1 1 1 2", "Offset = 0 0 0 1"),
    ],
)
def test_time_becomes_steps(write):
    values = noise((3, 4, 6, 5))
    dataset = imported(write(values))
    assert [step["time"] for step in info(dataset)["steps"]] == [1, 3, 5]
    assert_holds(dataset, values[2], INDICES, "--step", 2)


@pytest.mark.parametrize(
    ("encoding", "lines", "content"),
    [
        ("raw", [], VALUES.tobytes()),
        ("raw", ["line skip: 2", "byte skip: 3"], b"one\ntwo\nabc" + VALUES.tobytes()),
        ("raw", ["byte skip: -1"], b"another header" + VALUES.tobytes()),
        ("gzip", ["line skip: 1", "byte skip: 3"], b"one\n" + gzip.compress(b"abc" + VALUES.tobytes())),
        ("gzip", [], gzip.compress(VALUES[:1].tobytes()) + gzip.compress(VALUES[1:].tobytes())),
    ],
    ids=["plain", "skips", "from the end", "compressed skip", "two streams"],
)
def test_detached_nrrd(encoding, lines, content):
    Path("scan").mkdir()
    Path("scan/a name of 5 words").write_bytes(content)
    path = nrrd(VALUES, *lines, "data file: a name of 5 words", encoding=encoding, name="scan/in.nhdr", data=b"")
    assert_same(read(imported(path)), VALUES)


@pytest.mark.parametrize("names", ["z%02d 1 4 1", "LIST\nz01\nz02\nz03\nz04"], ids=["pattern", "list"])
@pytest.mark.parametrize(("write", "encoding"), CODINGS[:2] + CODINGS[3:4])
def test_a_file_for_each_plane(write, encoding, names):
    for z, plane in enumerate(VALUES):
        Path(f"z{z + 1:02}").write_bytes(encoded(plane, encoding))
    if write is nrrd:
        path = nrrd(VALUES, f"data file: {names}", encoding=encoding, name="in.nhdr", data=b"")
    else:
        path = meta(VALUES, file=names)
    assert_same(read(imported(path)), VALUES)
    Path("z03").write_bytes(Path("z03").read_bytes()[:-9])
    refusal(path)
    Path("z03").unlink()
    refusal(path)


def test_a_raw_nrrd_of_many_reads():
    values = noise((9, 500, 501), "uint32")
    assert_same(read(imported(nrrd(values, big=True))), values)


@pytest.mark.parametrize("names", [("Offset", "TransformMatrix"), ("Position", "Orientation"), ("Origin", "Rotation")])
def test_meta_image_positions(names):
    values = noise((4, 6, 5, 2))
    lines = ["ElementSpacing = 0.5 2 3", f"{names[0]} = 1 2 3", f"{names[1]} = {spaced(ROTATION)}"]
    assert_holds(imported(meta(values, *lines, channels=2)), values, INDICES @ STEPS + [1, 2, 3])


@pytest.mark.parametrize(("encoding", "skip"), [("raw", 0), ("raw", 7), ("raw", -1), ("zlib", 0), ("zlib", 7)], ids=str)
def test_detached_meta_image(encoding, skip):
    Path("in.raw").write_bytes(bytes(7 if skip else 0) + encoded(VALUES[0], encoding))
    path = meta(VALUES[0], f"HeaderSize = {skip}", "ElementSize = 2 3", encoding=encoding, file="in.raw")
    assert_holds(imported(path), VALUES[:1], INDICES[:1] * [2, 3, 1])


def test_meta_image_intensities():
    path = meta(VALUES, "ElementToIntensityFunctionSlope = 0.5", "ElementToIntensityFunctionOffset = -1024")
    np.testing.assert_array_equal(read(imported(path)), VALUES * 0.5 - 1024)


@pytest.mark.parametrize(("write", "encoding"), CODINGS)
def test_cut_files(write, encoding):
    path = write(VALUES, encoding=encoding)
    content = path.read_bytes()
    header = len(content) - len(encoded(VALUES, encoding))
    for length in (0, 30, header - 3, header, header + 100, len(content) - (10 if encoding == "ascii" else 1)):
        path.write_bytes(content[:length])
        refusal(path)


@pytest.mark.parametrize(("write", "encoding"), [(nrrd, "gzip"), (meta, "zlib")])
def test_damaged_compressed_samples(write, encoding):
    """Noise does not compress, so only the checksum can tell."""
    path = write(VALUES, encoding=encoding)
    content = bytearray(path.read_bytes())
    content[-50] ^= 1
    path.write_bytes(content)
    assert "damaged" in refusal(path)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("encoding: bzip2", "raw, gzip or ascii"),
        ("type: block", "block"),
        ("sizes: 5 6", "sizes"),
        ("dimension: 1e15\nsizes: \f", "from 1 to 16"),
        ("sizes: 5 0 4", "impossible size"),
        ("sizes: 5 six 4", "'six'"),
        ("sizes: 50000 60000 40000", "240 bytes cannot hold"),
        ("sizes: 5000000000 6000000000 4", "impossible size"),
        ("spacings: 1 0 1", "along y"),
        ("space directions: (1,0,0) (0,1,0) 7", "for a vector"),
        ("space: LPS\nspace directions: (0,5,0,0) (0,1,0) (0,0,1)", "decimal points"),
        ("space dimension: 3\nspace origin: (1,2,3,5)", "decimal points"),
        ("kinds: vector list domain", "more axes"),
        ("data file: absent.raw", "absent.raw"),
        ("data file: z%s 1 4 1", "LIST"),
        ("data file: z%d 1 4 0", "LIST"),
    ],
)
def test_bad_nrrd_headers(line, cause):
    assert cause in refusal(nrrd(VALUES, line))


@pytest.mark.parametrize("line", ["Offset = 1 2 3,5", "ElementSpacing = 1 1 2,5"])
def test_decimal_commas_in_a_meta_image(line):
    assert "decimal points" in refusal(meta(VALUES, line))


def test_a_real_scan(shared_dir):
    path = shared_dir / "real-data/prostate_phantom_subvolume.nrrd"
    values = np.frombuffer(gzip.decompress(path.read_bytes().split(b"\n\n", 1)[1]), "<u2").reshape(13, 67, 82)
    dataset = imported(path)
    assert_same(read(dataset), values)
    assert (values[7, 0, 72], values.mean()) == pytest.approx((2017, 389.403363))
    assert info(dataset)["spacing"] == [0.5, 0.5, 3]
    first = np.array([15.683382511138916, 76.535760879516602, -52.776130676269538])
    np.testing.assert_allclose(positions_in(dataset)[7, 1, 72], first + np.array([-36, -0.5, 21]), rtol=1e-14)
