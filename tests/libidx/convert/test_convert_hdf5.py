import h5py
import numpy as np
import pytest
from converting import assert_positions, assert_statistics, convert, fields, times
from support.arrays import TYPES, assert_same, info, noise, read
from support.programs import error_line

SHAPE = (3, 4, 5)


def write(path, arrays, **storage):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array, **storage)
    return path


def test_types(dataset):
    expected = {name: noise(SHAPE, name) for name in TYPES}
    stored = {name: array.astype(array.dtype.newbyteorder(">")) for name, array in expected.items()}
    real = noise(SHAPE)
    stored |= {"half": real.astype("f2"), "bool": real > 0, "complex": real - 2j * real}
    expected |= {"half": real.astype("f2").astype("f4"), "bool": (real > 0).astype("i1"), "complex.i": -2 * real}
    record = np.zeros(SHAPE, [("id", ">i2"), ("name", "S4"), ("velocity", "f8", 3)])
    record["id"], record["velocity"] = noise(SHAPE, "int16"), noise((*SHAPE, 3), "f8")
    expected |= {"cell.id": noise(SHAPE, "int16"), "cell.velocity": noise((*SHAPE, 3), "f8")}
    path = write("named.nc", stored | {"cell": record, "text": np.full(SHAPE, b"a"), "list": np.arange(9), "one": 1})
    assert convert(path, dataset) == ""
    assert set(fields(dataset)) == {*expected, "complex.r"}
    for name, array in expected.items():
        assert_same(read(dataset, field=name), array)


def test_dimension_scales_and_attributes(dataset):
    array = np.arange(120, dtype="u2").reshape(2, 5, 4, 3)
    lists = {"when": [1.5, 2.5], "east": [0.0, 1, 2, 4, 8], "north": [0.0, 2, 4, 6], "up": [3.0, 2, 1]}
    with h5py.File("in.h5", "w", userblock_size=512) as file:
        data = file.create_dataset("run/density", data=array, chunks=(1, 2, 2, 2), compression="gzip")
        data.attrs.update(units=np.bytes_(b"\xb0C"), scale_factor=2.0, _FillValue=np.uint16(70))
        for dimension, label, (name, values) in zip(data.dims, "txyz", lists.items(), strict=True):
            file[f"grid/{name}"] = values
            file[f"grid/{name}"].make_scale()
            dimension.attach_scale(file[f"grid/{name}"])
            dimension.label = label
    convert("in.h5", dataset)
    assert (times(dataset), fields(dataset)["density"]["units"]) == ({0: 1.5, 1: 2.5}, "°C")
    expected = np.where(array == 70, np.nan, 2.0 * array)[1].T[::-1]
    np.testing.assert_array_equal(read(dataset, "--step", 1, field="density"), expected)
    assert_positions(dataset, lists["east"], lists["north"], [1, 2, 3])


@pytest.mark.parametrize("turned", [False, True])
def test_lists_beside_an_array(dataset, turned):
    array, (z, y, x) = noise(SHAPE), (np.arange(n) ** 2.0 for n in SHAPE)
    warnings = convert(write("in.h5", {"fields/u": array.T if turned else array, "x": x, "y": y, "z": z}), dataset)
    assert "x coordinates from 'x'" in warnings
    assert_same(read(dataset, field="u"), array)
    assert_positions(dataset, x, y, z)


def test_lists_of_the_sides_of_cells(dataset):
    array, (x, y, z) = noise(SHAPE), (np.arange(n + 1) ** 2.0 for n in SHAPE)
    convert(write("in.h5", {"u": array, "x": x, "y": y, "z": z}), dataset)
    assert_same(read(dataset, field="u"), array.T.copy())
    assert (info(dataset)["centring"], info(dataset)["coordinates"]) == ("cell", [list(x), list(y), list(z)])


@pytest.mark.parametrize(
    ("shape", "lists", "warning"),
    [
        ((4, 4, 4), {"x": 4, "y": 4, "z": 4}, "taken as zyx; --axes xyz"),
        (SHAPE, {"time": 3}, "--axes tyx"),
        (SHAPE, {"x": 9}, "does not fit the list 'x'"),
    ],
)
def test_lists_that_leave_doubt(dataset, shape, lists, warning):
    arrays = {name: np.arange(length) for name, length in lists.items()}
    assert warning in convert(write("in.h5", arrays | {"u": noise(shape)}), dataset)


@pytest.mark.parametrize("in_groups", [False, True])
def test_the_time_of_a_file_with_steps_is_no_step(dataset, in_groups):
    u = noise((2, *SHAPE))
    arrays = {"step_0/u": u[0], "step_1/u": u[1]} if in_groups else {"u": u}
    with h5py.File(write("in.h5", arrays | {"mask": u[0]}), "a") as file:
        file.attrs.update(step=7, time=3.5)
    convert("in.h5", dataset, "--axes", "tzyx")
    assert times(dataset) == {0: None, 1: None}
    assert_same(read(dataset, "--step", 1, field="mask"), u[0])


def test_geometry_in_attributes(dataset):
    with h5py.File(write("in.h5", {"u": noise(SHAPE)}), "a") as file:
        file.attrs.update(Origin=[1, 2, 3], time=7)
        file["u"].attrs["spacing"] = [0.5, 1, 2]
    assert "--spacing can say otherwise" in convert("in.h5", dataset)
    described = info(dataset)
    assert (described["origin"], described["spacing"], times(dataset)) == ([1, 2, 3], [0.5, 1, 2], {0: 7})
    assert "another geometry" in error_line("idx", "convert", "in.h5", dataset, "--step", 1, "--origin", "0,0,0")
    convert("in.h5", "other.idx", "--spacing", "2,1,0.5")
    assert (info("other.idx")["origin"], info("other.idx")["spacing"]) == ([1, 2, 3], [2, 1, 0.5])


def test_four_dimensions_need_a_flag(dataset):
    array = noise((*SHAPE, 2))
    path = write("in.h5", {"u": array, "table": noise((2, 2))})
    assert "--axes tzyx or --axes zyxc" in error_line("idx", "convert", path, dataset)
    convert(path, dataset, "--axes", "tzyx")
    assert_same(read(dataset, "--step", 2, field="u"), array[2])

    beside = dataset.with_name("beside.idx")
    assert "taken for components" in convert(write("in.h5", {"u": array, "p": array[..., 0]}), beside)
    assert_same(read(beside, field="u"), array)
    assert "--axes" in convert(write("in.h5", {"picture": noise((20, 30, 3))}), "picture.idx")


def test_groups_of_one_time_are_steps(dataset):
    arrays = {f"step_{n}/u": noise(SHAPE, seed=n) for n in (2, 10, 1)}
    with h5py.File(write("in.h5", arrays | {"step_10/v": noise(SHAPE), "mask": noise(SHAPE, "int8")}), "a") as file:
        for n in (1, 2, 10):
            file[f"step_{n}"].attrs["time"] = n / 2
    convert("in.h5", dataset)
    assert times(dataset) == {0: 0.5, 1: 1, 2: 5}
    for field, expected in {"u": arrays["step_10/u"], "v": noise(SHAPE), "mask": noise(SHAPE, "int8")}.items():
        assert_same(read(dataset, "--step", 2, field=field), expected)
    one = dataset.with_name("one.idx")
    convert("in.h5", one, "--field", "/step_2/u")
    assert_same(read(one, field="/step_2/u"), arrays["step_2/u"])


def test_links(dataset):
    a, b = noise(SHAPE), noise(SHAPE, seed=1)
    write("other.h5", {"group/b": b})
    with h5py.File(write("in.h5", {"group/a": a}), "a") as file:
        file["group/circle"] = file["/"]
        file["alias"] = h5py.SoftLink("/group/a")
        file["nowhere"] = h5py.SoftLink("/absent")
        file["outside"] = h5py.ExternalLink("other.h5", "/group")
        file["lost"] = h5py.ExternalLink("absent.h5", "/c")
    assert "'lost' was left out" in convert("in.h5", dataset)
    assert list(fields(dataset)) == ["a", "b"]
    assert_same(read(dataset, field="b"), b)
    alias = dataset.with_name("alias.idx")
    convert("in.h5", alias, "--field", "alias")
    assert_same(read(alias, field="alias"), a)


def test_what_was_never_written_or_cannot_be_decoded(dataset):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("zeros", SHAPE, "f4", chunks=(1, 4, 5))[0] = 1
        file.create_dataset("marked", SHAPE, "f4", chunks=(1, 4, 5), fillvalue=-9999)[0] = 1
        file.create_dataset("lzf", data=np.ones(SHAPE), compression="lzf")
        file.create_dataset(b"caf\xe9", data=np.ones(SHAPE))
    warnings = convert("in.h5", dataset)
    assert "'zeros' has parts that were never written" in warnings and "HDF5_PLUGIN_PATH" in warnings
    assert list(fields(dataset)) == ["café", "marked", "zeros"]
    marked = read(dataset, field="marked")
    assert (marked[0] == 1).all() and np.isnan(marked[1:]).all()
    assert "(lzf)" in error_line("idx", "convert", "in.h5", "lzf.idx", "--field", "lzf")


@pytest.mark.parametrize("order", ["C", "F"])
def test_openpmd(dataset, order):
    """The arrays are indexed [x, z], and E is staggered."""
    rho = noise((2, 5, 4))

    def listed(*values):
        return list(values if order == "C" else values[::-1])

    mesh = {"geometry": "cartesian", "dataOrder": order, "axisLabels": listed("x", "z"), "gridUnitSI": 0.5}
    mesh |= {"gridSpacing": listed(2.0, 4.0), "gridGlobalOffset": listed(10.0, 20.0)}
    with h5py.File("in.h5", "w") as file:
        file.attrs.update(openPMD="1.1.0", meshesPath="fields/")
        for iteration, array in zip((50, 100), rho, strict=True):
            group = file.create_group(f"data/{iteration}")
            group.attrs.update(time=iteration, timeUnitSI=0.25)
            group["fields/rho"], group["fields/E/x"], group["particles/e/weights"] = array, -array, array
            group["fields/rho"].attrs.update(mesh, unitSI=2.0, position=[0, 0], unitDimension=[-3, 0, 1, 1, 0, 0, 0])
            group["fields/E"].attrs.update(mesh)
            group["fields/E/x"].attrs["position"] = listed(0.5, 0)
            group.create_group("fields/E/y").attrs.update(value=3.0, shape=array.shape, position=[0, 0])
    assert "run-E_x.idx" in convert("in.h5", dataset)
    assert (times(dataset), info(dataset)["attributes"]) == ({0: 12.5, 1: 25}, {"iteration": "100"})
    assert fields(dataset)["rho"]["units"] == "m-3 s A"
    assert_same(read(dataset, "--step", 1, field="rho"), 2 * rho[1].T[:, None].astype("f8"))
    assert_same(read(dataset, "--step", 1, field="E/y"), np.full((4, 1, 5), 3.0))
    assert_positions(dataset, 5 + np.arange(5), [0], 10 + 2 * np.arange(4))
    assert_positions("run-E_x.idx", 5.5 + np.arange(5))


def test_real_openpmd_file(dataset, shared_dir):
    assert convert(shared_dir / "real-data/example-femm-3d.h5", dataset) == ""
    assert list(fields(dataset)) == ["B/x", "B/y", "B/z", "E/x", "E/y", "E/z"]
    field = read(dataset, field="B/z")
    assert_statistics(field, -0.00213597127, 0.00918155147, 0.00314056297)
    assert field[30, 20, 10] == pytest.approx(0.00187489178065138, rel=1e-14)
    assert not read(dataset, field="E/x").any()
    described = info(dataset)
    assert (described["spacing"], described["origin"]) == ([0.05, 0.05, 0.125], [-1.15, -1.15, -0.375])
