import numpy as np
import pytest
from support.arrays import SMALL_BLOCKS, TYPES, assert_same, convert, info, noise, read, save
from support.programs import command_line, error_line, run


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(11, 21, 35), (5, 9, 7, 3), (37, 19), (1, 1, 1)])
def test_round_trip(dataset, dtype, shape):
    array = noise(shape, dtype)
    convert(dataset, [array], *SMALL_BLOCKS if array.size > 1 else [])
    assert_same(read(dataset), array if array.ndim > 2 else array[None])


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", [">i2", ">f4", ">f8", "<u4"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_npy_spellings(dataset, version, dtype, order):
    array = noise((6, 7, 9), np.dtype(dtype).name)
    with open("in.npy", "wb") as file:
        np.lib.format.write_array(file, array.astype(dtype, order=order), version)
    run("idx", "convert", "in.npy", dataset)
    assert_same(read(dataset), array)


@pytest.mark.parametrize(
    ("ranks", "shape"),
    [(1, (9, 8, 7)), (2, (40, 33, 70)), (3, (1, 50, 31)), (4, (3, 5, 41)), (5, (2, 3, 2)), (3, (13, 2, 1))],
)
def test_ranks_share_every_order(dataset, ranks, shape):
    vector = noise((*shape, 3), "int16")
    fields = {"c": noise(shape), "f": noise(shape, seed=1), "vc": vector, "vf": vector[::-1]}
    arrays = [np.array(array, order=name[-1].upper()) for name, array in fields.items()]
    result = convert(dataset, arrays, *(f"--field={name}" for name in fields), ranks=ranks)
    assert result.stdout.count("wrote step 0") == 1
    for name, array in fields.items():
        assert_same(read(dataset, field=name), array)


def test_two_dimensions_in_fortran_order(dataset):
    array = noise((14, 23))
    convert(dataset, [np.asfortranarray(array)])
    assert_same(read(dataset), array[None])


def test_raw_vectors_and_geometry(dataset):
    array = noise((4, 5, 6, 3), "float64")
    array.tofile("wind.dat")
    raw = ["--dims", "6,5,4", "--dtype", "float64[3]"]
    labels = ["--spacing", "0.1,2,3e-9", "--origin", "-1,0,2.5", "--units", "m/s", "--time", "-0.25"]
    run("idx", "convert", "--field", "wind", "wind.dat", dataset, *raw, *labels)
    assert_same(read(dataset, field="wind"), array)
    described = info(dataset)
    assert (described["spacing"], described["origin"]) == ([0.1, 2, 3e-9], [-1, 0, 2.5])
    assert (described["fields"][0]["units"], described["steps"][0]["time"]) == ("m/s", -0.25)


def test_inputs_become_consecutive_steps(dataset):
    arrays = [noise((5, 6, 7), seed=seed) for seed in range(3)]
    convert(dataset, arrays, "--step", "010", "--time", "0.5,1,1.5")
    assert [(step["step"], step["time"]) for step in info(dataset)["steps"]] == [(10, 0.5), (11, 1), (12, 1.5)]
    for step, array in zip(["first", "11", "last"], arrays, strict=True):
        assert_same(read(dataset, "--step", step), array)


def test_numbered_files_go_in_natural_order(dataset):
    names = sorted(f"out{number}.npy" for number in (1, 2, 10))
    for name in names:
        np.save(name, np.full((2, 2), int(name[3:-4])))

    def order(*arguments):
        warnings = run("idx", "convert", *arguments, dataset, "--overwrite").stderr
        return [read(dataset, "--step", step).max() for step in range(3)], "--keep-order" in warnings

    assert order(*names) == ([1, 2, 10], True)
    assert order(*names, "--keep-order") == ([1, 10, 2], False)
    assert order(*names[::-1]) == ([2, 10, 1], False)


@pytest.mark.parametrize("axes", ["tzyx", "xyzt", "ctyx", "zcyx"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_axes_name_the_indices(dataset, axes, order):
    array = noise((2, 3, 4, 5))
    convert(dataset, [np.array(array, order=order)], "--axes", axes)
    expected = np.einsum(f"{axes}->{''.join(letter for letter in 'tzyxc' if letter in axes)}", array)
    expected = expected[-1] if "t" in axes else expected
    assert_same(read(dataset, "--step", "last"), expected if "z" in axes else expected[None])


def test_raw_in_another_order_with_a_fill_value(dataset):
    array = noise((4, 5, 6, 2))
    array[1, 2, 3, 0] = 1e35
    array.T.astype(">f4").tofile("in.raw")
    raw = ["--dims", "6,5,4", "--dtype", "float32[2]", "--big-endian", "--axes", "cxyz"]
    run("idx", "convert", "in.raw", dataset, *raw, "--fill", "1e35")
    np.testing.assert_array_equal(read(dataset), np.where(array > 1e30, np.nan, array))


def test_real_raw_file(dataset, shared_dir):
    path = shared_dir / "real-data/vorticity.128_128_41"
    run("idx", "convert", path, dataset, "--dims", "128,128,41", "--dtype", "float32")
    array = read(dataset)
    assert np.unravel_index(array.argmax(), array.shape) == (13, 102, 90)
    assert (array[10, 20, 30], array.min(), array.max()) == tuple(
        np.float32([4.4885824e-06, -2.04338648e-04, 2.28111734e-04])
    )


def test_adds_steps_and_fields(dataset):
    old, new = noise((5, 6, 7)), noise((5, 6, 7), "uint8")
    convert(dataset, [old], "--spacing", "2,2,2", "--units", "K")
    convert(dataset, [-old, new], "--step", "5", "--field", "data", "--field", "mask")
    assert_same(read(dataset, "--step", "0"), old)
    assert_same(read(dataset, "--step", "5"), -old)
    assert_same(read(dataset, "--step", "5", field="mask"), new)
    described = info(dataset)
    assert (described["spacing"], described["fields"][0]["units"]) == ([2, 2, 2], "K")


def test_replaces_a_step_only_when_asked(dataset):
    array = noise((5, 6, 7))
    convert(dataset, [array, array], "--step", "1", "--field", "data", "--field", "other", "--overwrite")
    inputs = save(dataset.parent, array, -array)
    assert "--overwrite" in error_line("idx", "convert", *inputs, dataset)
    assert [step["step"] for step in info(dataset)["steps"]] == [1]
    assert_same(read(dataset), array)

    assert "no longer holds the field 'other'" in run("idx", "convert", *inputs, dataset, "--overwrite").stderr
    assert_same(read(dataset, "--step", "1"), -array)


@pytest.mark.parametrize(
    ("array", "options", "cause"),
    [
        (noise((5, 6, 8)), [], "7,6,5"),
        (noise((5, 6, 7), "int32"), [], "float32"),
        (noise((5, 6, 7)), ["--spacing", "1,1,2"], "another geometry"),
    ],
)
def test_refuses_what_does_not_fit_the_dataset(dataset, array, options, cause):
    convert(dataset, [noise((5, 6, 7))])
    assert cause in error_line("idx", "convert", *save(dataset.parent, array), dataset, "--step", "1", *options)
    assert len(info(dataset)["steps"]) == 1


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((2, 2), bool), "bool"),
        (np.zeros((2, 2), complex), "complex"),
        (np.zeros((2, 2), object), "object"),
        (np.zeros((2, 2), "f4,i4"), "structured"),
        (np.zeros((2, 2), "f2"), "'<f2'"),
        (np.zeros(4), "shape is (4,)"),
        (np.zeros((2, 0)), "shape is (2,0)"),
        (np.zeros((1, 1, 1, 1, 1)), "shape is (1,1,1,1,1)"),
        (np.zeros((2, 3)), "same size"),
        (np.zeros((2, 2), "f4"), "same type"),
    ],
)
def test_checks_every_input_before_writing(dataset, array, cause):
    inputs = save(dataset.parent, np.zeros((2, 2)), array)
    line = error_line("idx", "convert", *inputs, dataset)
    assert cause in line and inputs[1].name in line
    assert sorted(dataset.parent.iterdir()) == inputs


@pytest.mark.parametrize(("length", "cause"), [(0, "header"), (40, "header"), (150, "has 22 bytes")])
def test_cut_npy(dataset, length, cause):
    (path,) = save(dataset.parent, noise((4, 4)))
    path.write_bytes(path.read_bytes()[:length])
    assert cause in error_line("idx", "convert", path, dataset)


@pytest.mark.parametrize("ranks", [None, 3])
def test_raw_of_the_wrong_size(dataset, ranks):
    noise(100).tofile("in.raw")
    line = error_line("idx", "convert", "in.raw", dataset, "--dims", "5,5,5", "--dtype", "float32", ranks=ranks)
    assert "400 bytes" in line and "takes 500" in line
    assert not dataset.exists()


def test_other_bad_inputs(dataset):
    (path,) = save(dataset.parent, noise((4, 4)))
    noise(1).tofile("in.raw")
    raw = ["--dtype", "int8", "--dims"]
    assert "no file absent.npy" in error_line("idx", "convert", "absent.npy", dataset)
    assert "not a plain file" in error_line("idx", "convert", ".", dataset, *raw, "1,1,1")
    assert "over 2^64" in error_line("idx", "convert", "in.raw", dataset, *raw, f"{2**40},{2**40},1")
    assert "holds 4,4,1 float32" in error_line("idx", "convert", path, dataset, "--dtype", "int32")


def test_input_that_one_rank_cannot_see(dataset):
    save(dataset.parent, noise((4, 4)))
    (dataset.parent / "elsewhere").mkdir()
    command = ["idx", "convert", "input0.npy", dataset]
    assert "no file input0.npy" in error_line(*command, ":", "-n", 1, "--wdir", "elsewhere", *command, ranks=2)
    assert not dataset.exists()


def test_every_rank_has_the_same_status(dataset):
    result = run(*command_line("sh", "-c", f"idx convert absent.npy {dataset.name}; echo status $?", ranks=3))
    assert result.stdout.splitlines() == ["status 1"] * 3
    assert len(result.stderr.splitlines()) == 1
