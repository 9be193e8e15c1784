"""Headers as people save them, headers in awkward places, and headers that must be refused."""

import re
import resource
import shutil
import sys

import numpy as np
import pidx_model
import pytest
from format_model import edit_header, write_header
from reading import assert_reads
from support.arrays import convert, info, noise
from support.programs import SANITIZED, error_line
from visus_writer import PLAIN_KEYS, PLAIN_SHAPE, load, write_plain

ARRAY = noise(PLAIN_SHAPE)


def write_by(writer, visus, path):
    """A dataset whose field f is ARRAY, and whose optional keys matter."""
    path.parent.mkdir(exist_ok=True)
    if writer == "libidx":
        convert(path, [ARRAY], "--field", "f", "--spacing", "0.5,2,3", "--units", "a # b")
    elif writer == "OpenVisus":
        keys = {"fields": "g int8 description(no # 1)\n+ f float32 compressed", "physic_box": "0 10 0 28 0 27.5"}
        write_plain(visus, path, ARRAY, keys | {"interleave block": 2, "time": "0 0 t%02d/"})
    elif writer == "ARCO":
        write_plain(visus, path, ARRAY, {"arco": 1024})
    elif writer == "PIDX partitions":
        pidx_model.write_partitioned(path, {"f": ARRAY}, (2, 1, 1), (16, 16, 16))
    else:
        pidx_model.write_raw(path, {"f": ARRAY}, [list(pidx_model.tiles(PLAIN_SHAPE[::-1], (16, 16, 16)))])
    return path


def visus_reads(visus, path):
    try:
        return np.array_equal(load(visus, path, ARRAY), ARRAY)
    except Exception:
        return False


def outside_json(change):
    return lambda text: "\n".join(line if line.startswith("{") else change(line) for line in text.splitlines())


SAVED_AS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "byte-order mark and comment": lambda text: "\ufeff# edited\r\n" + text,
    "tabs": outside_json(lambda line: line if line.startswith("(") else line.replace(" ", "\t \t")),
    "indented": lambda text: "\t" + text.replace("\n", "\n  "),
    "trailing spaces": lambda text: text.replace("\n", " \t \n"),
    "blank lines": lambda text: "\n\n" + text.replace("\n", "\n \n\n"),
    "comment lines": lambda text: text.replace("\n", "\n# (box)\n  #9\n"),
    "comments after lines": outside_json(lambda line: line + "\t# as (before"),
    "title": lambda text: "Run 7, résumé\n" + text,
    "no final newline": str.rstrip,
    "keys reversed": lambda text: "\n".join(reversed(re.split(r"\n(?=\()", text))),
    "earlier duplicates": lambda text: "(box)\n0 1 0 1\n(time)\n1 2 x%d/\n(fields)\nx int8\n" + text,
    "unknown keys": lambda text: text + "\n(owner)\nsomeone\n(empty)\n",
}


@pytest.mark.parametrize("writer", ["libidx", "OpenVisus", "PIDX partitions"])
def test_saved_headers_read_the_same(visus, tmp_path, writer):
    path = write_by(writer, visus, tmp_path / "run.idx")
    clean = {header: header.read_text() for header in tmp_path.glob("*.idx")}
    about_visus = {"openvisus_readable": None, "openvisus_obstacle": None}
    expected = info(path) | about_visus
    for name, save in SAVED_AS.items():
        for header, text in clean.items():
            header.write_bytes(save(text).encode())
        assert_reads(path, "f", ARRAY)
        described = info(path)
        assert described | about_visus == expected, name
        assert described["openvisus_readable"] == visus_reads(visus, path), name


WRITERS = ["libidx", "OpenVisus", "ARCO", "PIDX partitions", "PIDX raw"]


@pytest.mark.parametrize("writer", WRITERS)
def test_moved_datasets(visus, tmp_path, monkeypatch, writer):
    path = write_by(writer, visus, tmp_path / "first" / "run.idx")
    for folder in ("a b", "été.d", "50%", "%s%n%04x", "a#b", "why?"):
        path = path.parent.rename(tmp_path / folder) / path.name
        assert_reads(path, "f", ARRAY)
        # A percent sign makes OpenVisus copy a negative length, at which a sanitizer ends the test.
        if "PIDX" not in writer and not (SANITIZED and "%" in folder):
            assert info(path)["openvisus_readable"] == visus_reads(visus, path), folder
    monkeypatch.chdir(path.parent)
    assert_reads(path.name, "f", ARRAY)


@pytest.mark.parametrize("writer", ["libidx", "PIDX partitions", "PIDX raw"])
@pytest.mark.parametrize("name", ["my run.idx", "été # 2.idx", "100%.idx", "a%20b%s.idx"])
def test_file_names(visus, tmp_path, writer, name):
    path = write_by(writer, visus, tmp_path / "folder" / name)
    assert_reads(path, "f", ARRAY)
    assert {entry.name for entry in tmp_path.iterdir()} == {"folder", "out.npy"}
    assert_reads(path.rename(path.with_name("renamed.idx")), "f", ARRAY)


@pytest.mark.parametrize("writer", WRITERS)
def test_symbolic_links(visus, tmp_path, writer):
    path = write_by(writer, visus, tmp_path / "real" / "run.idx")
    # Another dataset's files lie beside the link, under the very names that the header gives.
    shutil.copytree(path.parent, tmp_path / "other")
    for file in (tmp_path / "other").glob("*/**/*"):
        if file.is_file():
            file.write_bytes(b"")
    (tmp_path / "other/latest.idx").symlink_to("../real/run.idx")
    assert_reads(tmp_path / "other/latest.idx", "f", ARRAY)
    (tmp_path / "linked").symlink_to("real")
    assert_reads(tmp_path / "linked/run.idx", "f", ARRAY)

    (tmp_path / "pool").mkdir()
    path.symlink_to(path.rename(tmp_path / "pool/0123abcd"))
    assert_reads(path, "f", ARRAY)


def within_one_gibibyte():
    # A sanitizer reserves terabytes for itself.
    if sys.platform == "linux" and not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))


def refusal(path):
    line = error_line("idx", "info", path, timeout=30, preexec_fn=within_one_gibibyte)
    assert str(path) in line
    assert len(line) < 500
    return line


HUGE_GRID = {"box": "0 1048575 0 1048575 0 1048575", "bits": "V" + "012" * 20}
REFUSED = [
    ({"version": 5}, "version 5"),
    ({"version": 7}, "version 7"),
    ({"version": "six"}, "(version)"),
    ({"bits": "F0120120120120"}, "F template"),
    ({"bits": "V01201201201203"}, "more than three axes"),
    ({"box": "0 19 0 13 0 8 0 3"}, "more than three axes"),
    ({"fields": "f float32 filter(identity)"}, "filter 'identity'"),
    ({"fields": "f uint1"}, "'uint1'"),
    ({"endian": "big"}, "(endian) is 'big'"),
    ({"io mode": "particle"}, "'particle'"),
    ({"io mode": "g_part_idx"}, "'g_part_idx'"),
    ({"partition count": "2 1 1"}, "(partition count)"),
    ({"raw_dump": "8 8 8"}, "(raw_dump)"),
    ({"compressed box": "4 4 4 1 1"}, "(compressed box)"),
    ({"compression type": 3}, "(compression type) is '3'"),
    ({"compression type": 2, "compression bit rate": "0.3"}, "(compression bit rate)"),
    ({"compression type": 1, "io mode": "raw"}, "raw mode"),
    ({"bitsperblock": 0}, "(bitsperblock)"),
    ({"filename_template": "./data/%d.bin"}, "no placeholder"),
    ({"filename_template": "./one.bin"}, "names one file"),
    ({"filename_template": "file://./data/%04x.bin"}, "URL"),
    ({"time": "0 1 %s%n/"}, "time template"),
    ({"time": "0 1 %999999999d/"}, "time template"),
    ({"time": "0.5 1.5 t%d/"}, "whole number"),
    ({"time) 0 1 t%d/\n(axis": "x y z"}, "key alone"),
    *(({key: None}, f"no ({key})") for key in PLAIN_KEYS),
    ({"box": "0 19 0 13 0"}, "(box)"),
    ({"box": "19 0 0 13 0 8"}, "reversed"),
    ({"box": "-1 19 0 13 0 8"}, "negative"),
    ({"box": "0 32 0 13 0 8"}, "does not cover"),
    ({"box": f"0 {2**63 - 1} 0 13 0 8"}, "2^60"),
    ({"box": f"0 {2**64} 0 13 0 8"}, "2^63"),
    ({"bits": "V" + "012" * 21}, "limit of 60 digits"),
    ({"bitsperblock": -1}, "(bitsperblock)"),
    ({"bitsperblock": 2**40}, "(bitsperblock)"),
    (HUGE_GRID | {"bitsperblock": 40}, "past the limit"),
    (HUGE_GRID | {"bitsperblock": 26, "fields": "f float64[3]"}, "512 MiB"),
    (HUGE_GRID | {"arco": 2**62}, "past the limit"),
    (HUGE_GRID | {"compression type": 1}, "limit of 60 digits"),
    ({"arco": -5}, "(arco)"),
    ({"blocksperfile": 0}, "(blocksperfile)"),
    ({"blocksperfile": 2**31}, "(blocksperfile)"),
    ({"interleave block": 2**62}, "(interleave block)"),
    ({"time": f"0 {2**31 - 1} t%d/"}, "limit of 1000000"),
    ({"time": "0 1e300 t%d/"}, "limit of 2147483647"),
    ({"time": "t%d/ (0,10,0)"}, "stride"),
    ({"time": "t%d/" + " (0,999998,1)" * 1000}, "limit of 1000000"),
    ({"fields": "f float32[0]"}, "is not a type"),
    ({"fields": f"f float32[{2**40}]"}, "limit of 4096"),
    ({"fields": " + ".join(f"f{k} int8" for k in range(16385))}, "limit of 16384"),
    ({"fields": "f float32 g float32"}, "+ is missing"),
    ({"fields": "f float32 + f int8"}, "twice"),
    ({"fields": "f float32 min(0 + g int8"}, "not closed"),
    ({"fields": "f float32 filter (min)"}, "space"),
    ({"physic_box": "0 1,5 0 1 0 1"}, "decimal point"),
    ({"physic_box": "-1e308 1e308 0 1 0 1"}, "too large"),
    ({"logic_to_physic": "1 0 0 0 1"}, "square"),
    ({"io mode": "l_part_idx", "partition count": "65536 65536 65536"}, "limit of 65536"),
    ({"io mode": "raw"}, "data_OFFSET"),
]


@pytest.mark.parametrize(("changes", "named"), REFUSED, ids=[named for _, named in REFUSED])
def test_refusals_name_their_cause(tmp_path, changes, named):
    write_header(tmp_path / "run.idx", PLAIN_KEYS)
    edit_header(tmp_path / "run.idx", changes)
    assert named in refusal(tmp_path / "run.idx")


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"<dataset typename='IdxMultipleDataset'><dataset url='file://a.idx'/></dataset>", ".midx"),
        (b"\xef\xbb\xbf <?xml version='1.0'?><dataset><idxfile/></dataset>", "XML"),
        ("(version)\n6\n".encode("utf-16"), "UTF-16"),
        (bytes(100), "binary"),
        (b"", "no (version)"),
    ],
)
def test_other_kinds_of_file(tmp_path, content, named):
    (tmp_path / "run.idx").write_bytes(content)
    assert named in refusal(tmp_path / "run.idx")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "run.idx").open("wb") as file:
        file.truncate(2**36)
    assert "32 MiB" in refusal(tmp_path / "run.idx")
