"""idx-demo-sim against numpy, and against itself on other numbers of ranks."""

import json

import numpy as np
import pytest
from support.programs import SANITIZED, error_line, run


def simulate(dataset, dims, *options, ranks):
    run("idx-demo-sim", dataset, "--dims", ",".join(map(str, dims)), "--set", "sync=off", *options, ranks=ranks)


def read(dataset, step):
    """u and v, indexed [field, z, y, x]."""
    out = dataset.with_suffix(".npy")
    fields = []
    for field in "uv":
        run("idx", "read", dataset, "--field", field, "--step", step, "--out", out)
        fields.append(np.load(out))
    return np.stack(fields)


def gray_scott(u, v, iterations):
    def laplacian(a):
        return sum(np.roll(a, 1, axis) + np.roll(a, -1, axis) - 2 * a for axis in range(a.ndim)) * 64**2

    for _ in range(iterations):
        u, v = (
            u + 1.5 * (2e-5 * laplacian(u) - u * v * v + 0.0545 * (1 - u)),
            v + 1.5 * (1e-5 * laplacian(v) + u * v * v - (0.0545 + 0.062) * v),
        )
    return np.stack([u, v])


@pytest.mark.parametrize(
    ("dims", "rank_counts"), [((37, 29, 23), (3, 8)), ((41, 30, 1), (4,)), ((2, 1, 3), (7,)), ((1, 1, 1), (2,))]
)
def test_it_solves_the_equations_alike_on_any_ranks(tmp_path, dims, rank_counts):
    options = ["--steps", 3, "--iterations", 25]
    simulate(tmp_path / "1.idx", dims, *options, ranks=1)
    first, last = read(tmp_path / "1.idx", 0), read(tmp_path / "1.idx", 2)
    assert first[1].max() > 0.2
    assert np.abs(last - first).max() > 0.01
    np.testing.assert_allclose(last, gray_scott(*first.astype(float), 50), atol=1e-5)
    for ranks in rank_counts:
        simulate(tmp_path / f"{ranks}.idx", dims, *options, ranks=ranks)
        assert read(tmp_path / f"{ranks}.idx", 2).tobytes() == last.tobytes()


def test_it_replaces_a_dataset_only_when_asked(tmp_path):
    dataset = tmp_path / "knot.idx"
    simulate(dataset, (16, 16, 16), "--steps", 3, ranks=2)
    assert "exists" in error_line("idx-demo-sim", dataset, ranks=2)
    simulate(dataset, (20, 12, 8), "--steps", 2, "--iterations", 10, "--overwrite", "--set", "codec=lz4", ranks=2)
    info = json.loads(run("idx", "info", dataset, "--json").stdout)
    assert [(step["step"], step["time"]) for step in info["steps"]] == [(0, 0), (1, 15)]
    assert info["spacing"] == [1 / 64] * 3
    assert read(dataset, 1).shape == (2, 8, 12, 20)


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--dims", "8,0,8", "--dims"),
        ("--dims", "8,8,9999999999", "at most"),
        ("--steps", "0", "--steps"),
        ("--set", "codek=lz4", "codek"),
    ],
)
def test_wrong_usage_gives_one_line(tmp_path, option, value, cause):
    assert cause in error_line("idx-demo-sim", tmp_path / "a.idx", option, value, ranks=2, status=2)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(SANITIZED, reason="under AddressSanitizer, new never throws")
def test_a_grid_too_large_for_memory_stops_all_ranks(tmp_path):
    assert "memory" in error_line("idx-demo-sim", tmp_path / "a.idx", "--dims", "1000000,1000000,1000000", ranks=2)
