"""idx convert on the plot files of AMR codes."""

import h5py
import numpy as np
import pytest
from plot_files import NAMES, composite, hierarchy, write_amrex, write_chombo
from support.arrays import SMALL_BLOCKS, assert_same, info, read, strict_json
from support.programs import error_line, run


def convert(*arguments, **options):
    return run("idx", "convert", *arguments, "--set", "sync=off", **options)


def write(kind, folder, name, levels, **options):
    writer, path = (write_amrex, folder / name) if kind == "amrex" else (write_chombo, folder / f"{name}.hdf5")
    return writer(path, levels, 0.25, **options)


def assert_statistics(summary, cells, least, most, mean):
    assert (summary["min"], summary["max"]) == pytest.approx((least, most), rel=1e-8)
    assert summary["sum"] / cells == pytest.approx(mean, rel=1e-6)


def field_in(dataset, name):
    return next(field for field in info(dataset)["fields"] if field["name"] == name)


@pytest.mark.parametrize("kind", ["amrex", "chombo"])
@pytest.mark.parametrize(
    ("size", "ratios", "dtype", "corner", "options", "ranks"),
    [
        ((12, 8, 10), [(2, 2, 2), (2, 2, 2)], "float64", (0, 0, 0), {}, None),
        ((10, 12, 6), [(4, 2, 1), (2, 2, 2)], "float32", (-8, 4, 2), {"ghosts": 2}, 3),
        ((20, 13, 1), [(4, 4, 1)], "float64", (0, -4, 0), {"dimensions": 2, "ghosts": 1}, 2),
    ],
)
def test_a_hierarchy_reads_as_its_finest_cells(dataset, kind, size, ratios, dtype, corner, options, ranks):
    levels = hierarchy(size, ratios, 1, dtype, corner)
    convert(write(kind, dataset.parent, "plt", levels, **options), dataset, *SMALL_BLOCKS, ranks=ranks)
    for name, expected in zip(NAMES, composite(levels), strict=True):
        assert_same(read(dataset, field=name), expected)
    described = info(dataset)
    axes = options.get("dimensions", 3)
    assert described["refinement_ratios"] == [list(ratio) for ratio in ratios]
    assert described["spacing"][:axes] == levels[-1].spacing.tolist()[:axes]
    assert described["origin"][:axes] == (levels[0].corner * levels[0].spacing).tolist()[:axes]
    assert (described["centring"], described["attributes"]) == ("cell", {"iteration": "70"})
    assert described["steps"][0]["time"] == 0.25
    assert described["fields"][0]["level_shares"][-1] == pytest.approx(levels[-1].given().mean())


def test_a_run_that_regrids_and_gains_and_loses_a_level(dataset):
    ratios = [(2, 2, 2), (2, 2, 2)]
    early, late = hierarchy((8, 8, 8), ratios, 2), hierarchy((8, 8, 8), ratios, 3)
    early[2].boxes = []
    first = write_amrex(dataset.parent / "plt0", early[:2], 1.5, big_endian=True)
    convert(f"{first}/", write_amrex(dataset.parent / "plt1", late, 2.5) / "Header", dataset, "--field", NAMES[1])
    assert [field["name"] for field in info(dataset)["fields"]] == [NAMES[1]]
    convert(first, dataset, "--field", NAMES[1], "--step", 2, "--time", 4)
    assert [step["time"] for step in info(dataset)["steps"]] == [1.5, 2.5, 4]
    for step, levels in enumerate([early, late, early]):
        expected = composite(levels)[1]
        assert_same(read(dataset, "--step", step, field=NAMES[1]), expected)
        found = run("idx", "find", dataset, "--field", NAMES[1], "--max", "--step", step, "--json")
        assert (strict_json(found.stdout)[0]["value"], found.stderr) == (expected.max(), "")


def test_a_variable_that_only_later_files_have_is_told_of(dataset, monkeypatch):
    levels = hierarchy((8, 8, 8), [], 2)
    late, expected = write_amrex(dataset.parent / "plt1", levels, 1), levels[0].values[1]
    monkeypatch.setattr("plot_files.NAMES", NAMES[:1])
    levels[0].values = levels[0].values[:1]
    early = write_amrex(dataset.parent / "plt0", levels, 0)
    assert NAMES[1] in convert(early, late, dataset).stderr
    convert(late, dataset, "--step", 1, "--overwrite")
    assert_same(read(dataset, "--step", 1, field=NAMES[1]), expected)


@pytest.mark.parametrize(("ratio", "options"), [(3, []), (2, ["--separate-levels"])])
def test_separate_levels_keep_every_cell_and_invent_none(dataset, ratio, options):
    levels = hierarchy((10, 8, 6), [(ratio,) * 3], 4, edge=2)
    result = convert(write_amrex(dataset.parent / "plt", levels, 0), dataset, *options, *SMALL_BLOCKS, ranks=2)
    assert ("no power of two" in result.stderr) == (ratio == 3)
    coarse, fine = (dataset.parent / f"run-level{level}.idx" for level in (0, 1))
    assert_same(read(coarse, field="density"), levels[0].values[0])
    assert "never written" in error_line("idx", "read", fine, "--field", "density", "--out", "x.npy")
    given = levels[1].given()
    for rule in ("fill", "coarser"):
        assert_same(read(fine, "--missing", rule, field="density"), np.where(given, levels[1].values[0], 0))
    histogram = strict_json(run("idx", "histogram", fine, "--field", "density", "--json").stdout)
    assert (sum(histogram["counts"]), histogram["missing"]) == (given.sum(), (~given).sum())


def test_the_ocean_model(dataset, shared_dir):
    convert(shared_dir / "real-data/plt_ml_quad01000", dataset)
    coarse, fine = (dataset.parent / f"run-level{level}.idx" for level in (0, 1))
    assert [info(coarse)[key] for key in ("size", "origin", "spacing")] == [[42, 15, 16], [0, 0, -10], [200, 50, 0.625]]
    assert info(fine)["size"] == [126, 45, 48]
    assert_statistics(field_in(coarse, "salt")["range"], 10080, 0, 19.9129772, 11.7020466)
    assert_statistics(field_in(fine, "salt")["range"], 72576, 0, 19.9178049, 14.2547692)
    assert field_in(fine, "salt")["level_shares"][-1] == pytest.approx(72576 / (126 * 45 * 48))


def test_the_mushy_layer(dataset, shared_dir):
    plot = shared_dir / "real-data/plt000100.2d.hdf5"
    convert(plot, dataset, "--separate-levels")
    expected = np.zeros((1, 64, 64))
    references = [
        (256, 0.446882085, 1.30221435, 1.19985756),
        (768, 0.222386377, 1.30523475, 1.16779606),
        (2176, 0.100690096, 1.30735504, 1.11480828),
    ]
    for level, reference in enumerate(references):
        path = dataset.parent / f"run-level{level}.idx"
        assert_statistics(field_in(path, "Temperature")["range"], *reference)
        values = read(path, "--missing", "fill", field="Temperature").repeat(4 >> level, 1).repeat(4 >> level, 2)
        expected = np.where(values != 0, values, expected)
    convert(plot, dataset)
    assert len(info(dataset)["fields"]) == 15
    assert_same(read(dataset, field="Temperature"), expected)
    assert "53.1%" in run("idx", "info", dataset).stdout


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


def rewrite(path, old, new):
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda plot: (plot / "Header").unlink(), "has no Header"),
        (lambda plot: cut(plot / "Header", 60), "of Header: expected"),
        (lambda plot: (plot / "Level_1/Cell_H").unlink(), "has no Level_1/Cell_H"),
        (lambda plot: cut(plot / "Level_1/Cell_D_00000", 300), "cut short"),
        (lambda plot: (plot / "Level_1/Cell_D_00001").unlink(), "Cell_D_00001"),
        (lambda plot: rewrite(plot / "Level_0/Cell_H", "(3,3,3)", "(3,3,30)"), "outside the domain"),
        (lambda plot: rewrite(plot / "Level_0/Cell_H", "00001 0", "00001 9"), "has no header"),
        (lambda plot: rewrite(plot / "Header", "(15,15,15)", "(15,15,16)"), "no refinement"),
    ],
)
def test_a_broken_amrex_file_leaves_no_dataset(dataset, harm, cause):
    plot = write_amrex(dataset.parent / "plt", hierarchy((8, 8, 8), [(2, 2, 2)], 5), 0)
    harm(plot)
    line = error_line("idx", "convert", plot, dataset)
    assert cause in line
    assert str(plot) in line
    assert not dataset.exists()


def test_what_cannot_be_converted_is_named(dataset):
    levels = hierarchy((8, 8, 8), [(2, 2, 2)], 5)
    plot = write_chombo(dataset.parent / "plt.hdf5", levels, 0)
    assert "choose from 'density', 'x momentum'" in error_line("idx", "convert", plot, dataset, "--field", "rho")
    other = write_chombo(dataset.parent / "other.hdf5", hierarchy((8, 8, 4), [], 5), 0)
    assert "another grid" in error_line("idx", "convert", plot, other, dataset)
    error_line("idx", "convert", plot, dataset, "--separate-levels", "--set", "quota=1GB")
    assert not list(dataset.parent.glob("*.idx"))
    with h5py.File(plot, "r+") as file:
        file["level_1/data:offsets=0"][1] += 2
    assert "level 1 does not hold" in error_line("idx", "convert", plot, dataset)
    cut(plot, 4000)
    assert "cut short" in error_line("idx", "convert", plot, dataset)
    h5py.File(other, "w").close()
    assert "no variable on a grid" in error_line("idx", "convert", other, dataset)
    assert not dataset.exists()
