"""Dependencies point one way, as docs/architecture.md has it: in the include lines, and in the built libraries."""

import graphlib
import os
import posixpath
import re
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest
from support.programs import run

CHECKOUT = Path(__file__).resolve().parents[2]
PARTS = ["libidx", "proto", "server", "viewer", "resources"]
BESIDE_THE_PARTS = ["tests", "packaging", "docs"]
TOP_FILES = ["CMakeLists.txt", "CMakePresets.json", "LICENSE", "README.md", "pyproject.toml", "run"]

# Each layer's name, the start of its files' paths, and the layers that it may include. The longest start counts.
LAYERS = {
    "public": ("libidx/include/", ""),
    "core": ("libidx/src/core/", "public"),
    "storage": ("libidx/src/storage/", "public core"),
    "codec": ("libidx/src/codec/", "public core"),
    "format": ("libidx/src/format/", "public core storage codec"),
    "config": ("libidx/src/config/", "public core storage format"),
    "view": ("libidx/src/view/", "public core"),
    "query": ("libidx/src/query/", "public core format view"),
    "read": ("libidx/src/read/", "public core storage codec format view query"),
    "write": ("libidx/src/write/", "public core storage codec format config read"),
    "mpi": ("libidx/src/mpi/", "public"),
    "c": ("libidx/c/", "public"),
    "python": ("libidx/python/", "public"),
    "command": ("libidx/cli/command/", "public"),
    "formats": ("libidx/cli/formats/", "public"),
    "export": ("libidx/cli/export/", "public command formats"),
    "subcommands": ("libidx/cli/subcommands/", "public command export"),
    "convert": ("libidx/cli/convert/", "public command formats export"),
    "idx": ("libidx/cli/", "public command export subcommands convert"),
    "examples": ("libidx/examples/", "public c command"),
    "wire": ("proto/src/wire/", "public"),
    "client.hpp": ("proto/include/", "public"),
    "client": ("proto/src/client/", "public wire client.hpp"),
    "connect": ("proto/python/", "public python client.hpp"),
    "limits": ("server/limits.", "public"),
    "log": ("server/log.", "public command"),
    "host": ("server/host/", "public"),
    "data": ("server/data/", "public"),
    "schedule": ("server/schedule/", "public"),
    "access": ("server/access/", "public wire log"),
    "work": ("server/work/", "public wire limits host data schedule"),
    "serve": ("server/serve/", "public wire limits log host data schedule access work"),
    "idx-server": ("server/", "public command limits log host access work serve"),
    "idx-query": ("server/query/", "public command subcommands client.hpp"),
    "resources": ("resources/", ""),
    "model": ("viewer/model/", "public command export client.hpp resources"),
    "scene": ("viewer/scene/", "public command model"),
    "shell": ("viewer/shell/", "public command client.hpp model scene"),
}

# The headers of each heavy library, and the starts of the paths that may include one, directly or not.
LIBRARIES = {
    "MPI": (
        r"mpi\.h",
        "libidx/include/idx/mpi.hpp libidx/src/mpi/ libidx/c/include/idx/idx_mpi.h libidx/c/src/with_mpi.cpp "
        "libidx/cli/ranks.cpp libidx/examples/ server/main.cpp server/server.cpp server/work/crew_of_ranks.cpp",
    ),
    "gRPC": (
        r"(grpc|grpcpp|absl|google/protobuf)/.*|.*\.pb\.h",
        "proto/src/ server/access/ server/serve/ server/work/ server/main.cpp server/server.",
    ),
    "HDF5 or netCDF": (r"(hdf5|H5|netcdf).*", "libidx/cli/formats/ libidx/cli/convert/ libidx/cli/export/"),
    "Qt": (r"Q[A-Zt].*", "viewer/scene/ viewer/shell/"),
    # The scene is not given Qt Widgets' folder, so this is the only spelling that would compile there.
    "Qt Widgets": (r"QtWidgets.*", "viewer/shell/"),
    # The model's one filter runs off the GUI thread, on plain arrays.
    "VTK": (r"Q?(vtk|VTK).*", "libidx/cli/convert/vtk/ viewer/scene/ viewer/model/pictures/isosurface.cpp"),
}


@pytest.fixture(scope="module")
def includes():
    """For each source file of the product, the names in its include lines."""
    files = [path for part in PARTS for path in (CHECKOUT / part).rglob("*.[ch]*")]
    return {
        path.relative_to(CHECKOUT).as_posix(): re.findall(r'(?m)^\s*#\s*include\s*["<](.+?)[">]', path.read_text())
        for path in files
        if path.suffix in (".c", ".h", ".cpp", ".hpp")
    }


def file_meant(name, source, namesakes):
    """The one beside `source`, or else the nearest whose path ends in `name`. Another library's name stays as it is."""
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(source), name))
    files = namesakes[posixpath.basename(name)]
    candidates = [beside] if beside in files else [file for file in files if f"/{file}".endswith(f"/{name}")]
    return max(candidates, key=lambda file: len(os.path.commonprefix([file, source])), default=name)


@cache
def libraries_with(header):
    return {library for library, (headers, _) in LIBRARIES.items() if re.fullmatch(headers, header)}


@cache
def layer_of(file):
    matches = [(len(start), layer) for layer, (start, _) in LAYERS.items() if file.startswith(start)]
    return max(matches)[1] if matches else None


def violations(includes):
    namesakes = defaultdict(list)
    for file in includes:
        namesakes[posixpath.basename(file)].append(file)
    uses = {source: {file_meant(name, source, namesakes) for name in names} for source, names in includes.items()}
    try:
        in_order = [file for file in graphlib.TopologicalSorter(uses).static_order() if file in uses]
    except graphlib.CycleError as error:
        return [f"these include each other: {' '.join(sorted(set(error.args[1])))}"]
    found = [f"{source} is in no layer" for source in in_order if layer_of(source) is None]
    libraries = {}
    for source in in_order:
        own = uses[source] & uses.keys()
        libraries[source] = set().union(
            *(libraries[file] if file in own else libraries_with(file) for file in uses[source])
        )
        if layer := layer_of(source):
            allowed = [layer, *LAYERS[layer][1].split()]
            found += [f"{source} must not include {file}" for file in sorted(own) if layer_of(file) not in allowed]
        for library in libraries[source]:
            if not source.startswith(tuple(LIBRARIES[library][1].split())):
                found.append(f"{source} must not depend on {library}")
    return found


def test_the_layers_have_no_cycle_and_each_has_files(includes):
    order = graphlib.TopologicalSorter({layer: below.split() for layer, (_, below) in LAYERS.items()}).static_order()
    assert set(order) == set(map(layer_of, includes))


def test_the_layers_keep_to_what_each_part_may_use():
    may_use = {"proto": ["libidx"], "server": ["libidx", "proto"], "viewer": ["libidx", "proto", "resources"]}
    part_of = {layer: start.partition("/")[0] for layer, (start, _) in LAYERS.items()}
    for layer, (_, below) in LAYERS.items():
        assert {part_of[each] for each in below.split()} <= {part_of[layer], *may_use.get(part_of[layer], [])}, layer


def test_every_include_points_down(includes):
    assert violations(includes) == []


@pytest.mark.parametrize(
    ("source", "planted", "complaint"),
    [
        ("libidx/src/core/box.cpp", "format/header.hpp", "box.cpp must not include libidx/src/format/header.hpp"),
        ("libidx/src/core/box.cpp", "../read/snapshot.hpp", "box.cpp must not include libidx/src/read/snapshot.hpp"),
        ("libidx/cli/main.cpp", "idx/client.hpp", "main.cpp must not include proto/include/idx/client.hpp"),
        ("viewer/shell/main.cpp", "core/text.hpp", "main.cpp must not include libidx/src/core/text.hpp"),
        ("libidx/src/core/box.cpp", "idx/mpi.hpp", "box.cpp must not depend on MPI"),
        ("libidx/src/core/text.hpp", "hdf5.h", "field.cpp must not depend on HDF5 or netCDF"),
        ("server/schedule/task.hpp", "idx/v1/idx.pb.h", "scheduler.cpp must not depend on gRPC"),
        ("viewer/model/planted.cpp", "QWidget", "planted.cpp must not depend on Qt"),
        ("viewer/model/planted.cpp", "vtkRenderer.h", "planted.cpp must not depend on VTK"),
        ("libidx/src/planted/new.cpp", "vector", "new.cpp is in no layer"),
        ("libidx/include/idx/box.hpp", "idx/geometry.hpp", "idx/box.hpp libidx/include/idx/geometry.hpp"),
    ],
)
def test_a_planted_include_is_found(includes, source, planted, complaint):
    found = violations(includes | {source: [*includes.get(source, []), planted]})
    assert any(line.endswith(complaint) for line in found), found


@pytest.mark.skipif(not (CHECKOUT / ".git").exists(), reason="only git tells the project's files from the user's")
def test_the_top_level_has_only_the_known_entries():
    entries = {name.partition("/")[0] for name in run("git", "ls-files", "-z", cwd=CHECKOUT).stdout.split("\0")[:-1]}
    assert {entry for entry in entries if not entry.startswith(".")} == {*PARTS, *BESIDE_THE_PARTS, *TOP_FILES}


def test_no_file_of_tests_is_left_out_of_its_folders_list():
    """A folder that this build switches off has no list."""
    build, forgotten = Path(os.environ["IDX_BUILD_DIR"]), []
    lists = list((build / "tests").rglob("CTestTestfile.cmake"))
    assert lists
    for listing in lists:
        folder = CHECKOUT / listing.parent.relative_to(build)
        known = listing.read_text() + (folder / "CMakeLists.txt").read_text()
        for path in (*folder.glob("test_*.py"), *folder.glob("*_test.cpp")):
            if not re.search(rf"\b({path.stem}|{re.sub('^test_|_test$', '', path.stem)})\b", known):
                forgotten.append(path.name)
    assert forgotten == []


if sys.platform == "linux":

    def heavy_libraries_of(binary):
        """Those that it loads, also through others."""
        listing = run("ldd", Path(os.environ["IDX_BUILD_DIR"], binary)).stdout
        assert "not found" not in listing
        return set(re.findall(r"(?m)^\s*lib(mpi|Qt|vtk|grpc|protobuf|hdf5|netcdf)", listing))

    @pytest.mark.parametrize(("library", "loaded"), [("idx", set()), ("idx_mpi", {"mpi"}), ("idx_c", {"mpi"})])
    def test_a_simulation_loads_no_heavy_library_but_its_own_mpi(library, loaded):
        assert heavy_libraries_of(f"lib/lib{library}.so") == loaded
