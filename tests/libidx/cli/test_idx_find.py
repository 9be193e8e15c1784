import numpy as np
import pytest
from support.arrays import SMALL_BLOCKS, TYPES, convert, noise, strict_json
from support.programs import error_line, run

SHAPE = (19, 40, 70)


def find(dataset, *question):
    return strict_json(run("idx", "find", dataset, "--field", "data", "--json", *question).stdout)


def matches(step, array, mask):
    return [{"step": step, "position": [x, y, z], "value": array[z, y, x].item()} for z, y, x in np.argwhere(mask)]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("question", "extreme"), [("--max", np.max), ("--min", np.min)])
def test_extremes_of_every_step(dataset, dtype, question, extreme):
    arrays = [noise(SHAPE, dtype, seed) for seed in range(3)]
    convert(dataset, arrays, *SMALL_BLOCKS)
    found = find(dataset, question)
    expected = sorted((extreme(array).item() for array in arrays), reverse=question == "--max")
    assert [match["value"] for match in found] == expected
    assert sorted(match["step"] for match in found) == [0, 1, 2]
    for match in found:
        assert arrays[match["step"]][tuple(match["position"][::-1])] == match["value"]


def test_thresholds_and_limit(dataset):
    a, b = noise(SHAPE), noise(SHAPE, seed=1)
    convert(dataset, [a, b], *SMALL_BLOCKS)
    above = matches(0, a, a > 3) + matches(1, b, b > 3)
    assert len(above) > 5 and find(dataset, "--above", "3") == above
    assert find(dataset, "--below", "-3.25", "--step", "last") == matches(1, b, b < -3.25)
    assert find(dataset, "--above", "99") == []
    limited = run("idx", "find", dataset, "--field", "data", "--above", "3", "--limit", "5", "--json")
    assert strict_json(limited.stdout) == above[:5] and "--limit" in limited.stderr


def test_non_finite_values(dataset):
    array = noise(SHAPE)
    array[3, 2, 1] = array[18, 39, 69] = np.nan
    array[7, 8, 9], array[0, 0, 5] = np.inf, -np.inf
    convert(dataset, [array])
    assert find(dataset, "--nan") == [{"step": 0, "position": at, "value": "NaN"} for at in ([1, 2, 3], [69, 39, 18])]
    assert find(dataset, "--max") == [{"step": 0, "position": [9, 8, 7], "value": "Infinity"}]
    assert find(dataset, "--min") == [{"step": 0, "position": [5, 0, 0], "value": "-Infinity"}]


def test_vectors(dataset):
    array = noise((*SHAPE, 3), "float64")
    convert(dataset, [array])
    assert find(dataset, "--component", "1", "--above", "3") == matches(0, array[..., 1], array[..., 1] > 3)
    magnitude = np.linalg.norm(array, axis=-1)
    (expected,) = matches(0, magnitude, magnitude == magnitude.max())
    assert find(dataset, "--max") == [expected | {"value": pytest.approx(expected["value"])}]
    assert "from 0 to 2" in error_line("idx", "find", dataset, "--field", "data", "--max", "--component", "3")


def test_text(dataset):
    convert(dataset, [np.array([[0, 0.1]], "float32")], "--step", "7")
    command = ["idx", "find", dataset, "--field", "data"]
    assert run(*command, "--max").stdout.split() == ["step", "position", "value", "7", "1,0,0", "0.1"]
    assert run(*command, "--nan").stdout == "no matches\n"


@pytest.mark.parametrize("line", ["find --max", "probe --at 1,2,3", "histogram", "read --out out.npy"])
def test_the_only_field_needs_no_name(dataset, line):
    command, *options = line.split()
    convert(dataset, [noise(SHAPE)], "--field", "u")
    assert run("idx", command, dataset, *options).stdout == run("idx", command, dataset, "--field=u", *options).stdout
    convert(dataset, [noise(SHAPE)], "--field", "v", "--step", 1)
    assert "2 fields: 'u', 'v'; choose one with --field" in error_line("idx", command, dataset, *options, status=2)
