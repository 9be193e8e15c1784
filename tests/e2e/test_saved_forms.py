"""The files that people edit, as editors, word processors and other systems save them.

Each form gives the same result as the plain file, or one line that names the cause.
"""

import json
import os
import re
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from support.arrays import convert, noise, read
from support.programs import error_line, run
from support.server import Server
from viewer.pictures import without_display

import libidx

NO_BREAK = "\u00a0"
HARMLESS = {
    "CRLF and byte-order mark": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "spacing": lambda text: ("\n\t" + text.replace("\n", " \t\n\n  ")).rstrip().encode(),
}
REFUSED = [
    ("UTF-16", lambda text: text.encode("utf-16")),
    ("UTF-16", lambda text: text.encode("utf-16-be")),
    ("no-break space", lambda text: text.replace("\n", "\n" + NO_BREAK).encode()),
    ("no-break space", lambda text: text.replace("\n", NO_BREAK + "\n").encode()),
    ("no-break space", lambda text: text.replace(" ", NO_BREAK).encode()),
]
SMART_QUOTES = ("typographic quote", lambda text: re.sub(r'"([^"]*)"', "\u201c\\1\u201d", text).encode())
COMPOSED = "été"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)
ARRAY = noise((3, 4, 5))


def assert_forms(path, result, failure, more=()):
    """Saves `path` in each form. `result` and `failure` run a program on it."""
    text = path.read_text(encoding="utf-8")
    expected = result()
    for name, save in HARMLESS.items():
        path.write_bytes(save(text))
        assert result() == expected, name
    for cause, save in [*REFUSED, *more]:
        path.write_bytes(save(text))
        line = failure()
        assert cause in line
        assert str(path) in line


def assert_header_forms(path):
    def result():
        data = libidx.open(path, missing="fill")
        samples = [data[name].at("last")[::2, ::2, ::2].tobytes() for name in data]
        return data.shape, [step.number for step in data.steps], list(data), repr(data.geometry), samples

    def failure():
        with pytest.raises(libidx.Error) as caught:
            libidx.open(path)
        return str(caught.value)

    assert_forms(path, result, failure, [SMART_QUOTES] if "(libidx)" in path.read_text() else [])


@pytest.mark.filterwarnings("ignore::libidx.DataWarning")
def test_other_writers_headers(shared_dir, tmp_path):
    cases = json.loads((shared_dir / "corpus/manifest.json").read_text())
    assert len(cases) >= 20
    for case in cases:
        header = shared_dir / "corpus" / case["idx"]
        folder = tmp_path / case["case"]
        folder.mkdir()
        for neighbour in set(header.parent.iterdir()) - {header}:
            (folder / neighbour.name).symlink_to(neighbour)
        (folder / header.name).write_bytes(header.read_bytes())
        assert_header_forms(folder / header.name)


def test_our_header(tmp_path):
    libidx.write(tmp_path / "run.idx", {f"{NO_BREAK}a \u201cb\u201d{NO_BREAK}": ARRAY})
    assert_header_forms(tmp_path / "run.idx")


def test_attributes_that_a_no_break_space_joins(tmp_path):
    libidx.write(tmp_path / "run.idx", {"f": ARRAY})
    text = (tmp_path / "run.idx").read_text()
    (tmp_path / "run.idx").write_text(text.replace(" default_", f" description(10{NO_BREAK}m) default_"), "utf-8")
    assert np.array_equal(read(tmp_path / "run.idx", field="f"), ARRAY)
    (tmp_path / "run.idx").write_text(text.replace(" default_", f" min(0){NO_BREAK}default_"), "utf-8")
    assert "retype the no-break space" in error_line("idx", "info", tmp_path / "run.idx")


def test_a_record_that_was_copied_as_text(tmp_path):
    libidx.write(tmp_path / "run.idx", {"f": ARRAY})
    sealed = [file for file in tmp_path.glob("run/**/*") if file.is_file() and file.read_bytes()[:7] == b"libidx "]
    assert sealed
    for file in sealed:
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    result = run("idx", "verify", tmp_path / "run.idx", status=1)
    assert "line ends" in result.stdout + result.stderr


def test_the_configuration_file(tmp_path):
    path = tmp_path / "options.toml"
    example = (Path(__file__).parents[2] / "resources/libidx.toml").read_text()
    path.write_text("# Für den Lauf\nbits_per_block = 9\n" + example, "utf-8")
    plan = ["idx", "plan", "--dims", "64,64,64", "--ranks", "2,2,2", "--json", "--config", path]
    assert json.loads(run(*plan).stdout)["bits_per_block"] == 9
    more = [
        SMART_QUOTES,
        ("save it as UTF-8", lambda text: text.encode("latin-1")),
        ("no-break space", lambda text: text.replace("128MiB", f"128{NO_BREAK}MiB").encode()),
        ("typographic minus", lambda text: text.replace("1e-4", "1e\u22124").encode()),
        ("double quotes", lambda text: text.replace("dataset.analysis", f"dataset.{COMPOSED}").encode()),
    ]
    assert_forms(path, lambda: run(*plan).stdout, lambda: error_line(*plan, status=None), more)


def test_the_connection_file(tmp_path):
    (tmp_path / "root").mkdir()
    libidx.write(tmp_path / "root/run.idx", {"f": ARRAY})
    with Server(tmp_path / "root", tmp_path) as server:
        path = tmp_path / "copy.json"
        path.write_bytes(server.connection_file.read_bytes())
        token = json.loads(path.read_text())["token"]

        def failure():
            line = error_line("idx-query", path, "list")
            assert token[:8] not in line
            return line

        more = [
            SMART_QUOTES,
            ("ends early", lambda text: text[: text.index(token) + 12].encode()),
            ("line 2 is wrong", lambda text: text.replace(":", "=", 1).encode()),
        ]
        assert server.query("list").stdout == "run.idx\n"
        assert_forms(path, lambda: run("idx-query", path, "list").stdout, failure, more)


def test_the_viewers_state(tmp_path):
    dataset = tmp_path / f"{COMPOSED}.idx"
    libidx.write(dataset, {COMPOSED: ARRAY})
    path, again = tmp_path / "state.json", tmp_path / "again.json"
    run("idx-viewer", dataset, "--range", "-0.5,2.5", "--save-state", path, env=without_display())

    def result():
        run("idx-viewer", path, "--save-state", again, env=without_display())
        return again.read_text("utf-8")

    more = [
        SMART_QUOTES,
        ("save it as UTF-8", lambda text: text.encode("latin-1")),
        ("no-break space", lambda text: text.replace('"layout"', f'"layout{NO_BREAK}"').encode()),
    ]
    assert_forms(path, result, lambda: error_line("idx-viewer", path, "--save-state", again), more)


def test_a_field_with_its_accents_in_another_form(tmp_path):
    libidx.write(tmp_path / "run.idx", {COMPOSED: ARRAY})
    line = error_line("idx", "read", tmp_path / "run.idx", "--field", DECOMPOSED, "--out", tmp_path / "out.npy")
    assert f"'e<separate accent>te<separate accent>'; choose one of '{COMPOSED}'" in line


def test_a_table_with_its_accents_in_another_form(tmp_path):
    (tmp_path / "options.toml").write_text(f'[dataset."{DECOMPOSED}"]\ncodec = "lz4"\n', "utf-8")
    options = ["--config", tmp_path / "options.toml"]
    assert "accents" in convert(tmp_path / f"{COMPOSED}.idx", [ARRAY], *options, status=None).stderr
    assert not (tmp_path / f"{COMPOSED}.idx").exists()
    for name in [DECOMPOSED, "ete", "étés"]:
        convert(tmp_path / f"{name}.idx", [ARRAY], *options)


@pytest.mark.skipif(os.uname().sysname == "Darwin", reason="its file systems take all forms for one name")
@pytest.mark.parametrize("other", [DECOMPOSED, os.fsdecode(COMPOSED.encode("latin-1"))], ids=["apart", "Latin-1"])
def test_paths_with_their_accents_in_another_form(tmp_path, other):
    path = tmp_path / COMPOSED / f"{COMPOSED}.idx"
    path.parent.mkdir()
    libidx.write(path, {"data": ARRAY})
    for entry, suffix in [(path.parent, ""), (path, ".idx"), (path.with_suffix(""), "")]:
        renamed = entry.rename(entry.with_name(other + suffix))
        assert "accents are stored in another way" in error_line("idx", "info", path)
        renamed.rename(entry)
    assert np.array_equal(read(path), ARRAY)
