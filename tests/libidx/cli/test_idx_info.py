import re
import shutil

import numpy as np
import pytest
from support.arrays import assert_same, convert, flip_byte, info, noise, read, step_folder
from support.programs import error_line, run


def text_rows(dataset, *options):
    """The cells of each line, by its first."""
    lines = run("idx", "info", dataset, *options).stdout.splitlines()
    return {cells[0]: cells[1:] for cells in (re.split("  +", line) for line in lines)}


def test_describes_a_dataset(dataset):
    array = np.arange(24, dtype="float32").reshape(2, 3, 4)
    convert(dataset, [array, array + 0.1], "--units", "K", "--spacing", "0.5,1,2", "--time", "0,2.5")

    described = info(dataset)
    assert (described["size"], described["box"]) == ([4, 3, 2], [0, 0, 0, 4, 3, 2])
    assert sorted(described["template"]) == sorted("V00112") and described["finest_level"] == 5
    assert described["openvisus_readable"] and described["all_steps_checked"]
    assert described["range_step"] == 1
    first = info(dataset, "--step", "first")["fields"][0]["range"]
    assert (first["min"], first["max"], first["sum"], first["estimated"]) == (0, 23, array.sum(), False)

    rows = text_rows(dataset)
    assert (rows["size"], rows["spacing"], rows["time"]) == (["4 x 3 x 2"], ["0.5,1,2"], ["0 to 2.5"])
    assert rows["data"] == ["float32", "K", "0.1 to 23.1"]
    assert (rows["1"][0], rows["1"][2], rows["OpenVisus"]) == ("2.5", "online", ["can read it"])


def test_bytes_on_disk(dataset):
    convert(dataset, [noise((64, 100, 128))] * 2)
    on_disk = sum(path.stat().st_size for path in dataset.with_suffix("").glob("time*/*"))
    assert info(dataset)["stored_bytes"] == pytest.approx(on_disk, rel=0.02)


def test_ranges_of_vectors_and_non_finite_values(dataset):
    vector = np.array([[[[3, 4], [-5, 12]]]], "int8")
    arrays = [vector, np.array([[np.nan, np.inf]]), np.array([[1e308, 1e308]])]
    convert(dataset, arrays, "--field=v", "--field=void", "--field=huge")
    v, void, huge = (field["range"] for field in info(dataset)["fields"])
    assert (v["min"], v["max"]) == (5, 13)
    assert [(part["min"], part["max"]) for part in v["components"]] == [(-5, 3), (4, 12)]
    assert (void["min"], void["max"], void["nans"], void["infinities"]) == (None, None, 1, 1)
    assert huge["sum"] == "Infinity"
    rows = text_rows(dataset)
    assert rows["v"] == ["int8[2]", "-", "magnitude 5 to 13"]
    assert rows["void"][2] == "no finite value, 1 NaN, 1 infinite value"


def test_names_survive_json_and_spare_the_terminal(dataset):
    name = 'a\x1b[2J\n"\\\x9b\x7f é温'
    convert(dataset, [noise((2, 2))], "--field", name, "--units", "\x07")
    assert info(dataset)["fields"][0]["name"] == name
    text = run("idx", "info", dataset).stdout
    assert "é温" in text
    error = error_line("idx", "find", dataset, "--field", "other", "--max")
    for output in [text, run("idx", "info", dataset, "--json").stdout, error]:
        assert output.replace("\n", "").isprintable()


def test_offline_and_damaged_steps(dataset):
    arrays = [noise((3, 4, 5), seed=seed) for seed in range(3)]
    convert(dataset, arrays)
    flip_byte(step_folder(dataset, 1) / "record.libidx", 20)
    step_folder(dataset, 2).rename("archive")
    described = info(dataset)
    assert [step["state"] for step in described["steps"]] == ["online", "damaged", "offline"]
    assert (described["range_step"], described["fields"][0]["range"]["max"]) == (0, arrays[0].max())
    assert info(dataset, "--step", "2")["fields"][0]["range"] is None
    rows = text_rows(dataset)
    assert (rows["damaged"], rows["offline"]) == (["1 step (1)"], ["1 step (2)"])
    assert "offline" in error_line("idx", "read", dataset, "--field", "data", "--step", "2", "--out", "out.raw")

    shutil.move("archive", step_folder(dataset, 2))
    assert_same(read(dataset, "--step", "2"), arrays[2])


def test_many_steps_are_summarised(dataset):
    convert(dataset, [noise((2, 2))] * 250)
    for step in range(50):
        shutil.rmtree(step_folder(dataset, step))
    rows = text_rows(dataset)
    assert len(rows) < 20
    assert rows["steps"] == ["250 (0:249)"] and "--all-steps" in rows["checked"][0]
    assert text_rows(dataset, "--all-steps")["offline"] == ["50 steps (0:49)"]

    sampled, full = info(dataset), info(dataset, "--all-steps")
    assert [step["state"] for step in full["steps"]] == ["offline"] * 50 + ["online"] * 200
    checked = [step for step in sampled["steps"] if step["state"] != "unchecked"]
    assert len(checked) == 100 and all(step in full["steps"] for step in checked)
    assert sampled["stored_bytes"] == pytest.approx(full["stored_bytes"], rel=0.05)
    assert (sampled["range_step"], sampled["all_steps_checked"]) == (249, False)
