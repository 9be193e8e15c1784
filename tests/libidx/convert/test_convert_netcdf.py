import itertools

import netCDF4
import numpy as np
import pytest
from converting import assert_positions, assert_statistics, convert, fields, place_of_maximum, positions, times
from support.arrays import assert_same, info, noise, read
from support.programs import error_line, run

FORMATS = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4_CLASSIC", "NETCDF4"]
SPACE = "lev lat lon"


def write(path, variables, kind="NETCDF4", unlimited=(), **storage):
    """Each variable is (dimensions, stored numbers) or has attributes too. Its name may be a path."""
    with netCDF4.Dataset(path, "w", format=kind) as file:
        for name, (dimensions, values, *more) in variables.items():
            array, attributes = np.asarray(values), dict(*more)
            for dimension, length in zip(dimensions.split(), array.shape, strict=True):
                if dimension not in file.dimensions:
                    file.createDimension(dimension, None if dimension in unlimited else length)
            fill = attributes.pop("_FillValue", None)
            options = storage if array.ndim > 2 else {}
            variable = file.createVariable(name, array.dtype, dimensions.split(), fill_value=fill, **options)
            variable.setncatts(attributes)
            variable.set_auto_maskandscale(False)
            variable[...] = array
    return path


def read_with_netcdf4(path, name):
    with netCDF4.Dataset(path) as file:
        return file[name][...].filled(np.nan)


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_with_time_and_coordinates(dataset, kind):
    u, mask = noise((3, 4, 5, 6)), noise((4, 5, 6), "int8")
    depth, lat, lon = [0.0, 1, 3, 7], 10 + 0.1 * np.arange(5, dtype="f4"), np.arange(6.0) - 2
    contents = {
        "time": ("time", [0.5, 1, 4], {"units": "days since 2000-01-01"}),
        "lev": ("lev", depth, {"positive": "down"}),
        "lat": ("lat", lat),
        "lon": ("lon", lon),
        "u": (f"time {SPACE}", u, {"units": "m s-1"}),
        "mask": (SPACE, mask),
    }
    assert convert(write("named.h5", contents, kind, ["time"]), dataset) == ""
    assert times(dataset) == {0: 0.5, 1: 1, 2: 4}
    for step in range(3):
        assert_same(read(dataset, "--step", step, field="u"), u[step])
    assert_same(read(dataset, "--step", 2, field="mask"), mask)
    assert_positions(dataset, lon, lat, depth, tolerance=1e-7)
    described = info(dataset)
    assert described["coordinates"] == [[], [], depth]
    assert described["to_world"] == [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0]
    assert described["attributes"] == {"time_units": "days since 2000-01-01"}
    assert fields(dataset)["u"]["units"] == "m s-1"


def test_any_order_of_dimensions(dataset):
    """The names say nothing, and each coordinate tells its role in another way."""
    array = noise((2, 3, 4, 5))
    attributes = [{"units": "s since 2000-1-1"}, {"positive": "up"}, {"units": "degrees_north"}, {"axis": "X"}]
    contents = {
        name: (name, np.arange(float(n)), one) for name, n, one in zip("abcd", array.shape, attributes, strict=True)
    }
    orders = list(itertools.permutations(range(4)))
    for i, order in enumerate(orders):
        contents[f"v{i}"] = (" ".join("abcd"[axis] for axis in order), array.transpose(order))
    convert(write("in.nc", contents), dataset)
    for i in range(len(orders)):
        assert_same(read(dataset, "--step", 1, field=f"v{i}"), array[1])


@pytest.mark.parametrize("ranks", [None, 3])
def test_falling_axes(dataset, ranks):
    array, lev, lat, lon = noise((4, 5, 3)), [9.0, 4, 2, 1], 60 - 30 * np.arange(5.0), [0.0, 1, 2]
    path = write("in.nc", {"lev": ("lev", lev), "lat": ("lat", lat), "lon": ("lon", lon), "u": (SPACE, array)})
    warnings = convert(path, dataset, ranks=ranks)
    assert "along y" in warnings and "along z" in warnings and "--keep-order" in warnings
    assert_same(read(dataset, field="u"), array[::-1, ::-1])
    assert_positions(dataset, lon, lat[::-1], lev[::-1])

    kept = dataset.with_name("kept.idx")
    assert convert(path, kept, "--keep-order") == ""
    assert_same(read(kept, field="u"), array)
    signs = np.array(info(kept)["to_world"])[[0, 5, 10]]
    for sign, actual, expected in zip(signs, positions(kept), (lon, lat, lev), strict=True):
        np.testing.assert_array_equal(sign * actual, expected)


def test_cells_and_longitudes_that_wrap(dataset):
    edges = np.array([0.0, 1, 3, 7])
    contents = {
        "lat": ("lat", (edges[1:] + edges[:-1]) / 2, {"bounds": "edges"}),
        "edges": ("lat two", np.stack([edges[:-1], edges[1:]], 1)),
        "lon": ("lon", [1.0, 3], {"bounds": "sides"}),
        "sides": ("lon two", [[0.0, 2], [2, 4]]),
        "u": ("lat lon", noise((3, 2))),
    }
    assert convert(write("cells.nc", contents), dataset) == ""
    described = info(dataset)
    assert (described["centring"], described["coordinates"][1], list(fields(dataset))) == ("cell", list(edges), ["u"])
    assert_positions(dataset, [1, 3], [0.5, 2, 5], [0])

    u = ("lat lon", noise((2, 4)))
    convert(write("wrap.nc", {"lon": ("lon", [350.0, 355, 0, 5], {"units": "degrees_east"}), "u": u}), "wrap.idx")
    assert_positions("wrap.idx", [350, 355, 360, 365])
    assert "neither rise nor fall" in convert(write("odd.nc", {"lon": ("lon", [0.0, 2, 1, 3]), "u": u}), "odd.idx")


@pytest.mark.parametrize(
    ("stored", "attributes", "dtype"),
    [
        ("f4", {"_FillValue": np.float32(3)}, "f4"),
        ("f8", {"missing_value": [1.0, 5.0]}, "f8"),
        ("i2", {"_FillValue": np.int16(-1)}, "f4"),
        ("i4", {"valid_min": np.int32(0), "valid_max": np.int32(9)}, "f8"),
        ("i2", {"scale_factor": np.float32(0.25), "add_offset": np.float32(8), "_FillValue": np.int16(2)}, "f4"),
        ("i2", {"scale_factor": 0.1, "add_offset": 273.15, "valid_range": np.int16([-4, 4])}, "f8"),
        ("i1", {"_Unsigned": "true", "scale_factor": 0.5, "_FillValue": np.int8(-1)}, "f8"),
    ],
)
def test_values_agree_with_the_netcdf4_module(dataset, stored, attributes, dtype):
    path = write("in.nc", {"u": (SPACE, np.arange(-12, 12).reshape(2, 3, 4).astype(stored), attributes)}, FORMATS[0])
    with netCDF4.Dataset(path) as file:
        expected = file["u"][...].astype(dtype).filled(np.nan)
    assert np.isnan(expected).any()
    convert(path, dataset)
    np.testing.assert_allclose(read(dataset, field="u"), expected, rtol=1e-15, strict=True)


def test_what_is_masked_or_doubtful_is_counted(dataset):
    stored = np.arange(24, dtype="i2").reshape(2, 3, 4)
    packed = {"scale_factor": np.float32(0.5), "add_offset": np.float32(100), "valid_range": np.float32([101, 110])}
    path = write("in.nc", {"u": (SPACE, stored, packed), "n": (SPACE, stored), "f": (SPACE, stored.astype("f4"))})
    with netCDF4.Dataset(path, "a") as file:
        file["n"][1, 1] = file["f"][1, 1] = np.ma.masked
    warnings = convert(path, dataset, ranks=2)
    assert "5 samples of 'u' lay outside its valid range" in warnings and "--as-stored" in warnings
    assert "4 samples of 'n' are -32767" in warnings and "--fill -32767" in warnings
    assert "5 samples of 'u'" in info(dataset)["attributes"]["conversion"]
    np.testing.assert_array_equal(
        read(dataset, field="u"), np.where((stored < 2) | (stored > 20), np.nan, 100 + stored / 2)
    )
    np.testing.assert_array_equal(read(dataset, field="f"), read_with_netcdf4(path, "f"))

    other = dataset.with_name("other.idx")
    assert convert(path, other, "--field", "n", "--fill", -32767) == ""
    np.testing.assert_array_equal(read(other, field="n"), read_with_netcdf4(path, "f"))
    convert(path, other, "--field", "u", "--as-stored", "--step", 1)
    assert_same(read(other, "--step", 1, field="u"), stored)


def test_each_grid_gets_a_dataset(dataset):
    """As WRF writes them."""
    t, u, rain, height = noise((2, 3, 4, 5)), noise((2, 3, 4, 6)), noise((2, 4, 5)), noise((4, 6))
    plane, curved = "south_north west_east", {"coordinates": "XLONG XTIME"}
    contents = {
        "Times": ("Time DateStrLen", np.full((2, 19), b"0")),
        "XTIME": ("Time", [0.0, 30], {"units": "minutes since 2020-01-01 00:00:00"}),
        "XLONG": (f"Time {plane}", rain + 1),
        "ZNU": ("Time bottom_top", noise((2, 3))),
        "RAIN": (f"Time {plane}", rain, curved),
        "U": (f"Time bottom_top {plane}_stag", u, curved),
        "T": (f"Time bottom_top {plane}", t, curved),
        "P": (f"Time bottom_top {plane}", -t, curved),
        "HGT": (f"{plane}_stag", height),
    }
    path = write("wrfout", contents, FORMATS[1], ["Time"])
    warnings = convert(path, dataset)
    assert "run-U.idx" in warnings and "curved grid" in warnings and "'XLONG' describes or repeats" in warnings
    assert (list(fields(dataset)), times(dataset)) == (["T", "P"], {0: 0, 1: 30})
    assert_same(read(dataset.with_name("run-U.idx"), "--step", 1, field="U"), u[1])
    assert_same(read(dataset.with_name("run-RAIN.idx"), "--step", 1, field="RAIN"), rain[1:])
    assert_same(read(dataset.with_name("run-HGT.idx"), field="HGT"), height[None])

    convert(path, "flat.idx", "--field", "RAIN", "--field", "XLONG", "--steps", 1)
    assert (list(fields("flat.idx")), times("flat.idx")) == (["XLONG", "RAIN"], {1: 30})
    assert "choose from 'XLONG', 'RAIN'" in error_line("idx", "convert", path, "none.idx", "--field", "ZNU")


def test_times_that_the_variable_names(dataset):
    """As NEMO writes them, and as they are once one time is cut out."""
    named, seconds = {"coordinates": "centered"}, {"standard_name": "time", "units": "seconds since 1900-01-01"}
    counter = ("counter", [0.0], {"axis": "T"})
    u = noise((1, 3, 4))
    convert(
        write("a.nc", {"counter": counter, "centered": ("counter", [7.0], seconds), "u": ("counter y x", u, named)}),
        dataset,
    )
    convert(write("b.nc", {"centered": ("", 9.0, seconds), "u": ("y x", u[0], named)}), dataset, "--step", 1)
    assert times(dataset) == {0: 7, 1: 9}


def test_lengths_get_one_unit_and_bytes_their_range(dataset):
    array = np.arange(0, 240, 10, dtype="u1").reshape(2, 3, 4)
    axes = {"x": ([0.0, 1, 2, 3], "km"), "y": ([0.0, 1, 2], "km"), "z": ([0.0, 500], "m")}
    contents = {name: (name, values, {"units": units}) for name, (values, units) in axes.items()}
    contents["u"] = ("z y x", array.view("i1"), {"valid_range": np.int16([0, 255])})
    assert "from m into km" in convert(write("in.nc", contents, FORMATS[0]), dataset)
    assert (info(dataset)["spacing"], info(dataset)["attributes"]) == ([1, 1, 0.5], {"axis_units": "km,km,km"})
    assert_same(read(dataset, field="u"), array)


def test_groups(dataset):
    a, b = noise((2, 3, 4)), noise((2, 3, 4), seed=1)
    contents = {"lon": ("lon", [0.0, 2, 4, 6]), "/sea/t": (SPACE, a), "/air/t": (SPACE, b), "/air/q": (SPACE, -b)}
    path = write("in.nc", contents)
    convert(path, dataset)
    assert list(fields(dataset)) == ["sea/t", "air/t", "q"]
    assert_same(read(dataset, field="air/t"), b)
    assert_positions(dataset, [0, 2, 4, 6])
    convert(path, "air.idx", "--field", "air")
    assert list(fields("air.idx")) == ["air/t", "q"]


def test_another_dimension_needs_a_flag(dataset):
    array = noise((2, 3, 2, 4, 5))
    path = write("in.nc", {"u": (f"time member {SPACE}", array), "one": (f"time run {SPACE}", array[:, :1])})
    assert "--axes tczyx" in error_line("idx", "convert", path, dataset, "--field", "u")
    assert "'u' was left out" in convert(path, "one.idx")
    assert_same(read(dataset.with_name("one.idx"), "--step", 1, field="one"), array[1, 0])
    convert(path, dataset, "--axes", "tczyx")
    assert_same(read(dataset, "--step", 1, field="u"), np.moveaxis(array[1], 0, -1))


@pytest.mark.parametrize(("calendar", "days"), [("standard", 60), ("noleap", 59), ("360_day", 60), ("all_leap", 60)])
def test_files_join_by_their_times(dataset, calendar, days):
    u = noise((4, 2, 3, 4))

    def file(name, field, values, hours, units):
        time = ("time", hours, {"units": units, "calendar": calendar})
        return write(name, {"time": time, field: (f"time {SPACE}", values)})

    inputs = [
        file("a.nc", "u", u[:2], [0.0, 12], "hours since 2000-01-01"),
        file("b.nc", "v", -u[2:], [-360.0, 360], "minutes since 2000-03-01T06:00:00Z"),
        file("c.nc", "u", u[2:], [0.0, 0.5], "days since 2000-3-1 0:0:0 +00:00"),
        write("d.nc", {"mask": (SPACE, u[0])}),
    ]
    assert convert(*inputs, dataset) == ""
    assert times(dataset) == {0: 0, 1: 12, 2: 24 * days, 3: 24 * days + 12}
    for field, expected in {"u": u[3], "v": -u[3], "mask": u[0]}.items():
        assert_same(read(dataset, "--step", 3, field=field), expected)
    assert "never written" in error_line("idx", "read", dataset, "--field", "v", "--step", 0, "--out", "v.raw")

    assert "order of their times" in convert(inputs[2], inputs[0], "sorted.idx")
    assert_same(read(dataset.with_name("sorted.idx"), "--step", 0, field="u"), u[0])
    convert(inputs[0], "sorted.idx", "--step", 4)
    assert (times("sorted.idx")[0], times("sorted.idx")[5]) == (-days, 0.5 - days)
    months = file("e.nc", "u", u[:1], [1.0], "months since 2001-01-01")
    assert "--time" in error_line("idx", "convert", inputs[0], months, "months.idx")


@pytest.mark.parametrize("ranks", [None, 2])
def test_chunks_that_span_times(dataset, ranks):
    array = noise((7, 5, 9, 11))
    path = write("in.nc", {"u": (f"time {SPACE}", array)}, chunksizes=(3, 2, 4, 4), zlib=True)
    convert(path, dataset, "--steps", "1:6", ranks=ranks)
    for step in range(1, 7):
        assert_same(read(dataset, "--step", step, field="u"), array[step])


@pytest.mark.parametrize("kind", FORMATS)
def test_a_cut_file_is_refused(dataset, kind):
    path = write(dataset.with_name("in.nc"), {"u": (SPACE, noise((20, 30, 40)), {"units": "m"})}, kind)
    path.write_bytes(path.read_bytes()[:-100])
    assert "cut short" in error_line("idx", "convert", path, dataset)
    assert list(dataset.parent.iterdir()) == [path]


@pytest.mark.parametrize("extension", [".nc", ".h5"])
def test_exports_come_back(dataset, extension):
    array = noise((3, 4, 5, 2), "int16")
    np.save("in.npy", array)
    convert("in.npy", dataset, "--origin", "1,2,3", "--spacing", "0.5,2,4", "--units", "m", "--step", 40, "--time", 2.5)
    run("idx", "read", dataset, "--field", "data", "--out", f"out{extension}")
    back = dataset.with_name("back.idx")
    assert convert(f"out{extension}", back) == ""
    assert_same(read(back), array)
    assert_positions(back, *positions(dataset))
    assert (times(back), fields(back)["data"]["units"]) == ({40: 2.5}, "m")


def test_real_ocean_model(dataset, shared_dir):
    path = shared_dir / "real-data/archv.0021_016_00_3zu.nc"
    assert convert(path, dataset) == ""
    u = read(dataset, field="u")
    assert_statistics(u, -0.857583404, 0.916873932, -0.00229042215)
    assert (np.isnan(u).sum(), place_of_maximum(u)) == (55311, (9, 29, 13))
    np.testing.assert_array_equal(u, read_with_netcdf4(path, "u")[0])
    coordinates = (read_with_netcdf4(path, name) for name in ("Longitude", "Latitude", "Depth"))
    assert_positions(dataset, *coordinates, tolerance=2e-7)


def test_real_atmosphere_model(dataset, shared_dir):
    path = shared_dir / "real-data/hybrid_height.nc"
    assert "'surface_altitude'" in convert(path, dataset)
    theta = read(dataset, field="air_potential_temperature")
    assert_statistics(theta, 287.337158, 289.088531, 287.915740)
    assert place_of_maximum(theta) == (14, 15, 0)
    coordinates = (read_with_netcdf4(path, name) for name in ("grid_longitude", "grid_latitude", "level_height"))
    assert_positions(dataset, *coordinates, tolerance=2e-7)
    assert times(dataset) == {0: read_with_netcdf4(path, "time")}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("scale_factor", "0,5"),
        ("add_offset", [1.0, 2.0]),
        ("missing_value", "1.e+20f"),
        ("valid_range", "2 3"),
        ("valid_range", [3.0, 2.0]),
        ("valid_max", "none"),
    ],
)
def test_attributes_that_cannot_be_used_are_named(dataset, name, value):
    array = noise((2, 3, 4))
    assert f"'u' has its {name} ignored" in convert(write("in.nc", {"u": (SPACE, array, {name: value})}), dataset)
    assert_same(read(dataset, field="u"), array)


def test_unsigned_integers_of_64_bits(dataset):
    array = noise((2, 3, 4), "uint64")
    convert(write("in.nc", {"u": (SPACE, array.view("i8"), {"_Unsigned": "true"})}, FORMATS[2]), dataset)
    assert_same(read(dataset, field="u"), array)
