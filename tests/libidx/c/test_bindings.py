"""The C and Fortran programs. What they write is checked against formulas, as OpenVisus reads it."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from support.arrays import TYPES, assert_same, info, read
from support.programs import error_line, run

ROOT = Path(__file__).resolve().parents[3]
PASSED = "All checks passed\n"
SPECIES = ["H2", "O2", "O", "OH", "H2O", "H", "HO2", "H2O2", "CO", "CO2", "N2"]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def built(name):
    return Path(os.environ["IDX_TEST_BIN_DIR"]) / name


def assert_fields(visus, path, step, expected):
    dataset = visus.LoadDataset(str(path))
    for name, values in expected.items():
        assert_same(dataset.read(field=name, time=step), values)


def restart_twice(program, path):
    """Returns idx info of the steps that 4 ranks, then 3, and then a lone process wrote."""
    for ranks in [4, 3, None]:
        run(program, path, ranks=ranks)
    described = info(path)
    assert [(step["step"], step["time"]) for step in described["steps"]] == [(n, n / 8) for n in range(10, 70, 10)]
    return described


def test_the_c_example_restarts_on_other_ranks(visus, tmp_path):
    described = restart_twice("idx-example-checkpoint", tmp_path / "run.idx")
    assert (described["spacing"], described["centring"]) == ([0.5, 0.5, 2], "cell")
    assert [(field["name"], field["units"]) for field in described["fields"]] == [
        ("pressure", "Pa"),
        ("velocity", "m/s"),
    ]
    z, y, x = np.indices((20, 36, 48))
    for step in [10, 40, 60]:
        velocity = np.stack([-y, x, z - 1.25 * step], axis=-1).astype("float32")
        pressure = x + 100 * y + 10000 * z + step / 8
        assert_fields(visus, tmp_path / "run.idx", step, {"pressure": pressure, "velocity": velocity})


def test_the_s3d_example_restarts_on_other_ranks(visus, tmp_path):
    described = restart_twice("idx-example-s3d", tmp_path / "run.idx")
    assert described["coordinates"][1] == [j + j * j / 64 for j in range(30)]
    k, j, i = np.indices((18, 30, 44)) + 1
    for step in [10, 40, 60]:
        expected = {
            "pressure": (99 + k / 16 + step / 8) * 1024,
            "temperature": 300 + i + j / 64 + k / 4096 + step,
            "velocity": np.stack([step / 8 - j, i, k], axis=-1),
        }
        for number, name in enumerate(SPECIES, 1):
            change = {"H2": -1, "H2O": 1}.get(name, 0) * step / 8192
            expected[f"Y_{name}"] = number / 128 + (i + j + k) / 65536 + change
        assert [field["name"] for field in described["fields"]] == list(expected)
        assert_fields(visus, tmp_path / "run.idx", step, expected)


@pytest.mark.parametrize("program", ["idx-example-checkpoint", "idx-example-s3d"])
def test_the_examples_end_in_order_after_an_error(program):
    Path("run.idx").write_text("not a header")
    assert "run.idx" in error_line(program, "run.idx", ranks=2)


@pytest.mark.parametrize("language", ["c", "fortran"])
def test_the_serial_examples(visus, tmp_path, language):
    assert run(f"idx-example-serial-{language}").stdout == "height at x = 6, y = 4: 406\n"
    y, x = np.indices((30, 40))
    assert_fields(visus, tmp_path / "height.idx", 0, {"height": (x + 100 * y).astype("float32")})


def test_fortran_arrays_of_every_kind(visus, tmp_path):
    assert run(built("fortran_one_process")).stdout == PASSED
    k, j, i = np.indices((4, 5, 6)) + 1
    scalar = i + 10 * j + 100 * k
    expected = {name: (scalar % 127 - 60).astype(name) for name in TYPES}
    for field in info(tmp_path / "arrays.idx")["fields"][len(TYPES) :]:
        vector = np.stack([scalar + 1000 * component for component in range(field["components"])], axis=-1)
        expected[field["name"]] = vector.squeeze().astype("float32")
    assert len(expected) == 31
    assert_fields(visus, tmp_path / "arrays.idx", 0, expected)
    assert read(tmp_path / "amr.idx", "--step", 3, field="u").squeeze().tolist() == [[1, 1, 3, 4], [1, 1, 5, 6]]
    assert np.ravel(info(tmp_path / "amr.idx")["to_world"]).tolist() == [0, 1, 0, 5, -1, 0, 0, 6, 0, 0, 1, 7]


def test_fortran_on_ranks():
    assert run(built("fortran_on_ranks"), ranks=2).stdout == 2 * PASSED


def compiles(statement):
    Path("user.f90").write_text(f"""
        use libidx
        type cell
          real :: a, b
        end type
        type(cell), target :: cells(4, 4)
        real, target :: lasting(4, 4)
        real :: plain(4, 4)
        type(idx_writer) :: writer
        type(idx_reader) :: reader
        {statement}
        end
    """)
    modules = os.environ["IDX_FORTRAN_MODULES"]
    return run(os.environ["FC"], "-c", f"-I{modules}", "user.f90", status=None).returncode == 0


@pytest.mark.parametrize("array", ["plain", "2 * lasting", "lasting([1, 3], :)", "lasting(::2, :)", "cells%b"])
def test_what_might_be_a_temporary_cannot_be_borrowed(array):
    put = "call idx_put(writer, 'u', {}, [1, 1], [4, 4])"
    assert compiles(put.format(array) + "\n" + put.format("idx_borrow(lasting)"))
    assert not compiles(put.format(f"idx_borrow({array})"))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("idx_get(reader, 'u', idx_borrow(lasting), [1], [16])", "idx_get(reader, 'u', lasting, [1], [16])"),
        ("idx_commit(writer, n)", "idx_commit(writer)"),
    ],
    ids=["a deferred get must borrow", "a status cannot be left out"],
)
def test_unsafe_calls_do_not_compile(right, wrong):
    assert compiles(f"call {right}")
    assert not compiles(f"call {wrong}")


def test_fortran_has_the_constants_of_c():
    def constants(path):
        return dict(re.findall(r"\b(IDX_\w+) = (-?\d+)", (ROOT / path).read_text()))

    assert constants("libidx/c/include/idx/idx.h") == constants("libidx/fortran/src/basics.f90") | {
        "IDX_Z_FASTEST": "8"
    }


def test_the_manual_names_every_call():
    header = "".join(path.read_text() for path in (ROOT / "libidx/c/include/idx").iterdir())
    in_c = set(re.findall(r"^\S.* (idx_\w+)\(", header, re.MULTILINE))
    source = "".join(path.read_text() for path in (ROOT / "libidx/fortran/src").iterdir())
    in_fortran = set(re.findall(r"idx_\w+", "".join(re.findall(r"public ::.*\n", source))))
    for page, calls in [("c.md", in_c), ("fortran.md", in_fortran)]:
        assert len(calls) > 30
        assert calls - set(re.findall(r"\bidx_\w+", (ROOT / "docs" / page).read_text())) == set()
