import pytest
from support.arrays import assert_same, convert, info, noise, read, step_folder
from support.programs import error_line, run


@pytest.mark.parametrize(
    ("steps", "kept", "report"),
    [
        ("2", [0, 1, 3, 4, 5], "1 step (2)"),
        ("1:4", [0, 5], "4 steps (1:4)"),
        ("1:99:2", [0, 2, 4], "3 steps (1:5:2)"),
        ("7:9", [0, 1, 2, 3, 4, 5], "0 steps"),
        ("0:5", [], "6 steps (0:5)"),
    ],
)
def test_removes_only_the_named_steps(dataset, steps, kept, report):
    arrays = [noise((3, 4, 5), seed=seed) for seed in range(6)]
    convert(dataset, arrays)
    assert run("idx", "remove", dataset, "--steps", steps).stdout == f"removed {report}\n"
    assert [step["step"] for step in info(dataset)["steps"]] == kept
    assert [step for step in range(6) if step_folder(dataset, step).exists()] == kept
    for step in kept:
        assert_same(read(dataset, "--step", step), arrays[step])


@pytest.mark.parametrize("rest", [["1"], ["--steps", "1"], ["--dry-run"]])
def test_wrong_usage_removes_nothing(dataset, rest):
    convert(dataset, [noise((2, 2))] * 2)
    error_line("idx", "remove", dataset, "--steps", "0", *rest, status=2)
    assert len(info(dataset)["steps"]) == 2
