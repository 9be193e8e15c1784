"""Installs the build, moves the tree, and uses it from outside the checkout."""

import configparser
import json
import os
import re
import shlex
import shutil
import sys
import xml.etree.ElementTree as ElementTree
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.programs import run
from support.server import Server

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["IDX_BUILD_DIR"])
VERSION = os.environ["IDX_VERSION"]
CC, CXX, FC = (os.environ[name] for name in ("CC", "CXX", "FC"))
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """The moved tree. From here on, no search path leads into the build."""
    folder = tmp_path_factory.mktemp("trees")
    run("cmake", "--install", BUILD, "--prefix", folder / "first-place")
    moved = (folder / "first-place").rename(folder / "moved")
    others = [entry for entry in os.environ["PATH"].split(os.pathsep) if not Path(entry).is_relative_to(BUILD)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.pathsep.join([str(moved / "bin"), *others]))
        patch.setenv("PYTHONPATH", str(only(moved, "site-packages")))
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        patch.setenv("PKG_CONFIG_PATH", str(only(moved, "pkgconfig")))
        yield moved


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def only(tree, name):
    (path,) = tree.rglob(name)
    return path


def files_of(tree):
    return [path for path in tree.rglob("*") if path.is_file() and not path.is_symlink()]


def copy_sources(tree, language):
    shutil.copytree(Path(__file__).parent / "consumers" / language, ".", dirs_exist_ok=True)
    shutil.copytree(tree / "share/libidx/examples", ".", dirs_exist_ok=True)


def configure(tree, status=0):
    return run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={tree}", status=status)


def build_with_cmake(tree, language):
    copy_sources(tree, language)
    configure(tree)
    run("cmake", "--build", "build")


def pkg_config(*arguments):
    return shlex.split(run("pkg-config", *arguments).stdout)


def build_with_pkg_config(compiler, sources, package, *flags):
    """Gives the program's path."""
    program = f"./{sources[-1]}.out"
    (libdir,) = pkg_config("--variable=libdir", package)
    run(compiler, *flags, *sources, *pkg_config("--cflags", "--libs", package), f"-Wl,-rpath,{libdir}", "-o", program)
    return program


def read(dataset, field):
    run("idx", "read", dataset, "--field", field, "--step", "last", "--out", "read.npy")
    return np.load("read.npy")


def check_serial(program):
    assert run(program).stdout == "height at x = 6, y = 4: 406\n"
    y, x = np.indices((30, 40))
    np.testing.assert_array_equal(read("height.idx", "height").squeeze(), x + 100 * y)


def check_restart(program):
    run(program, "run.idx", ranks=3)
    run(program, "run.idx", ranks=2)
    steps = json.loads(run("idx", "info", "run.idx", "--json").stdout)["steps"]
    assert [step["step"] for step in steps] == [10, 20, 30, 40]


def check_cxx(parallel, remote):
    run(parallel, ranks=3)
    np.testing.assert_array_equal(read("parallel.idx", "count"), np.arange(24 * 16 * 16).reshape(24, 16, 16))
    with Server(Path.cwd(), Path.cwd()):
        assert run(remote).stdout == "parallel.idx count\n"


def test_no_text_names_where_the_tree_came_from(tree):
    origins = "|".join(re.escape(str(place)) for place in (CHECKOUT, BUILD, tree.with_name("first-place")))
    for path in files_of(tree):
        text = path.read_text(errors="replace")
        if "\0" not in text:
            assert not re.search(rf"(^|[\s\"'=;]|-[IL])({origins})\b", text), path


if sys.platform == "linux":

    def test_every_binary_loads_the_trees_own_libraries(tree):
        binaries = [path for path in files_of(tree) if path.read_bytes().startswith(b"\x7fELF")]
        assert {"idx", "idx-demo-sim", "idx-server", "idx-query", "idx-viewer"} < {path.name for path in binaries}
        for binary in binaries:
            listing = run("ldd", binary).stdout
            assert "not found" not in listing, binary
            for library in re.findall(r"libidx\S* => (\S+)", listing):
                assert Path(library).resolve().is_relative_to(tree), binary

    @pytest.mark.parametrize("name", ["idx", "idx_mpi", "idx_c", "idx_fortran", "idx_client"])
    def test_libraries_are_versioned(tree, name):
        link = only(tree, f"lib{name}.so")
        assert link.readlink() == Path(f"lib{name}.so.{VERSION.split('.')[0]}")
        assert link.resolve().name == f"lib{name}.so.{VERSION}"

    def test_a_simulation_loads_no_heavy_library(tree):
        assert not re.search("Qt|vtk|grpc|hdf5|netcdf", run("ldd", only(tree, "libidx_fortran.so")).stdout)
        assert "libmpi" not in run("ldd", only(tree, "libidx.so")).stdout

    def test_the_desktop_entry_leads_to_the_viewer_its_icon_and_its_files(tree):
        parser = configparser.ConfigParser(interpolation=None)
        parser.read(tree / "share/applications/idx-viewer.desktop")
        entry = parser["Desktop Entry"]
        assert (tree / "bin" / entry["Exec"].split()[0]).is_file()
        assert (tree / f"share/icons/hicolor/scalable/apps/{entry['Icon']}.svg").is_file()
        (mime_type,) = ElementTree.parse(tree / "share/mime/packages/libidx.xml").getroot()
        assert entry["MimeType"] == mime_type.get("type") + ";"

        run("idx-demo-sim", "run.idx", "--dims", "8,8,8", "--steps", "1")
        matches = mime_type.findall(".//{*}match")
        assert matches
        for match in matches:
            first, last = map(int, match.get("offset").split(":"))
            assert first <= Path("run.idx").read_text().find(match.get("value")) <= last


def test_the_programs_write_serve_and_draw(tree):
    run("idx-demo-sim", "run.idx", "--dims", "24,24,24", "--steps", "2", ranks=2)
    with Server(Path.cwd(), Path.cwd(), ranks=2) as server:
        server.query("read", "run.idx", "--field", "v", "--step", "last", "--out", "served.npy")
        picture = ["--field", "v", "--size", "320x240", "--screenshot", "v.png"]
        run("idx-viewer", "--connect", server.connection_file, "run.idx", *picture)
    np.testing.assert_array_equal(np.load("served.npy"), read("run.idx", "v"))
    with Image.open("v.png") as image:
        assert image.size == (320, 240)
        assert len(image.getcolors(320 * 240)) > 50


def test_convert_finds_its_vtk_module(tree):
    Path("cube.nrrd").write_bytes(
        b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 4 3 2\nencoding: raw\n\n" + bytes(range(24))
    )
    run("idx", "convert", "cube.nrrd", "cube.idx")
    (field,) = json.loads(run("idx", "info", "cube.idx", "--json").stdout)["fields"]
    np.testing.assert_array_equal(read("cube.idx", field["name"]), np.arange(24).reshape(2, 3, 4))


def test_python_reads_files_and_servers(tree):
    run("idx-demo-sim", "run.idx", "--dims", "8,8,8", "--steps", "1")
    script = """
import libidx, numpy
print(libidx.__file__)
numpy.save("local.npy", libidx.open("run.idx")["u"][:])
numpy.save("served.npy", libidx.connect("server.json").open("run.idx")["u"][:])
"""
    with Server(Path.cwd(), Path.cwd()):
        assert Path(run(sys.executable, "-c", script).stdout.strip()).is_relative_to(tree)
    for name in ("local.npy", "served.npy"):
        np.testing.assert_array_equal(np.load(name), read("run.idx", "u"))


def test_c_with_cmake(tree):
    build_with_cmake(tree, "c")
    check_serial("build/serial")
    check_restart("build/checkpoint")


def test_cxx_with_cmake(tree):
    build_with_cmake(tree, "cxx")
    check_cxx("build/parallel", "build/remote")


def test_fortran_with_cmake(tree):
    build_with_cmake(tree, "fortran")
    check_serial("build/serial")
    check_serial("build/serial_from_source")
    check_restart("build/s3d")


def test_c_with_pkg_config(tree):
    copy_sources(tree, "c")
    check_serial(build_with_pkg_config(CC, ["serial.c"], "idx-c"))
    check_restart(build_with_pkg_config("mpicc", ["checkpoint.c"], "idx-c"))


def test_cxx_with_pkg_config(tree):
    copy_sources(tree, "cxx")
    parallel = build_with_pkg_config("mpicxx", ["parallel.cpp"], "idx-mpi", "-std=c++20")
    check_cxx(parallel, build_with_pkg_config(CXX, ["remote.cpp"], "idx-client", "-std=c++20"))


def test_fortran_with_pkg_config(tree):
    copy_sources(tree, "fortran")
    check_restart(build_with_pkg_config("mpifort", ["s3d.f90"], "idx-fortran"))
    (data,) = pkg_config("--variable=pkgdatadir", "idx-c")
    check_serial(build_with_pkg_config(FC, [f"{data}/libidx.f90", "serial.f90"], "idx-c"))


def test_pkg_config_knows_the_version(tree):
    assert pkg_config("--modversion", "idx", "idx-mpi", "idx-c", "idx-fortran", "idx-client") == [VERSION] * 5


def test_each_header_compiles_alone(tree):
    def check(header):
        with_mpi = "mpi" in header.name
        languages = [("mpicxx" if with_mpi else CXX, "-xc++", "-std=c++20")]
        if header.suffix == ".h":
            languages.append(("mpicc" if with_mpi else CC, "-xc", "-std=c99"))
        source = Path(f"{header.name}.txt")
        source.write_text(f"#include <idx/{header.name}>\n" * 2)
        for language in languages:
            run(*language, *STRICT, "-fsyntax-only", *include_flags, source)

    include_flags = pkg_config("--cflags", "idx")
    headers = [*tree.glob("include/idx/*.h"), *tree.glob("include/idx/*.hpp")]
    public = [*CHECKOUT.glob("libidx/**/include/idx/*"), *CHECKOUT.glob("proto/include/idx/*")]
    assert {header.name for header in headers} == {header.name for header in public} != set()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(check, headers))


@pytest.mark.parametrize(
    ("request_text", "complaint"),
    [
        ("99.0", 'compatible with requested version "99.0"'),
        ("COMPONENTS c cobol", "no component cobol: the components are mpi, c, fortran and client"),
    ],
)
def test_find_package_refuses(tree, request_text, complaint):
    project = f"cmake_minimum_required(VERSION 3.25)\nproject(p NONE)\nfind_package(idx {request_text} REQUIRED)\n"
    Path("CMakeLists.txt").write_text(project)
    assert complaint in " ".join(configure(tree, status=1).stderr.split())


def test_a_serial_program_needs_no_mpi_to_build(tree):
    copy_sources(tree, "c")
    Path("CMakeLists.txt").write_text("""
cmake_minimum_required(VERSION 3.25)
project(p C)
set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON)
find_package(idx REQUIRED COMPONENTS c OPTIONAL_COMPONENTS mpi)
message(STATUS "mpi: ${idx_mpi_FOUND}")
add_executable(serial serial.c)
target_link_libraries(serial PRIVATE idx::c)
""")
    assert "mpi: FALSE" in configure(tree).stdout
    run("cmake", "--build", "build")
    check_serial("build/serial")


def test_cpack_packs_the_same_tree(tree):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "TGZ")
    (archive,) = Path.cwd().glob(f"libidx-{VERSION}-*.tar.gz")
    run("tar", "xf", archive)
    unpacked = Path.cwd() / archive.name.removesuffix(".tar.gz")
    assert {path.relative_to(unpacked) for path in files_of(unpacked)} == {
        path.relative_to(tree) for path in files_of(tree)
    }
    assert VERSION in run(unpacked / "bin/idx", "--version").stdout
