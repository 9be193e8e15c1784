# Spack's modules exist only inside Spack.
# mypy: ignore-errors

from pathlib import Path

from spack.package import depends_on, extends, license, variant, version, when
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Libidx(CMakePackage):
    """Parallel multiresolution I/O in the IDX format, with a server and a viewer."""

    # The checkout that holds this recipe.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("BSD-3-Clause")

    version("main", branch="main")

    variant("mpi", default=True, description="Write and read on MPI ranks")
    variant("fortran", default=True, description="Build the Fortran module")
    variant("python", default=False, description="Build the Python package")
    variant("commands", default=True, description="Build the idx command")
    variant("hdf5", default=True, when="+commands", description="Convert from and to HDF5")
    variant("netcdf", default=True, when="+commands", description="Convert from and to netCDF")
    variant("vtk", default=False, when="+commands", description="Convert from VTK, NRRD and MetaImage")
    variant("client", default=True, description="Build the client of idx-server")
    variant("server", default=True, when="+client+commands+mpi", description="Build idx-server and idx-query")
    variant("viewer", default=False, when="+client+commands", description="Build idx-viewer")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.25:", type="build")
    depends_on("pkgconfig", type="build")

    depends_on("lz4")
    depends_on("libdeflate@1.15:")
    depends_on("xxhash@0.8:")
    depends_on("zfp@1:")
    depends_on("muparser@2.3:")
    depends_on("nlohmann-json@3.11:")
    depends_on("tomlplusplus@3.3:")
    depends_on("mpi", when="+mpi")
    depends_on("cli11@2.1:", when="+commands")
    depends_on("hdf5@1.10.7:+hl", when="+hdf5")
    depends_on("netcdf-c@4.6:", when="+netcdf")
    depends_on("vtk@9.4:", when="+vtk")

    with when("+python"):
        extends("python")
        depends_on("python@3.11:", type=("build", "link", "run"))
        depends_on("py-nanobind@2.4:2", type="build")
        depends_on("py-numpy@1.24:", type="run")

    with when("+client"):
        depends_on("grpc@1.51:+shared+codegen cxxstd=17")
        depends_on("protobuf@3.21:")
        depends_on("zstd")

    with when("+server"):
        depends_on("openssl@3:")
        depends_on("spdlog@1.10:")

    with when("+viewer"):
        depends_on("qt-base@6.4:+gui+widgets")
        depends_on("qt-svg")
        depends_on("vtk@9.4:")

    def cmake_args(self) -> list[str]:
        parts = ("fortran", "python", "commands", "client", "server", "viewer")
        libraries = ("mpi", "hdf5", "netcdf", "vtk")
        options = {f"IDX_BUILD_{part.upper()}": part for part in parts}
        options |= {f"IDX_WITH_{library.upper()}": library for library in libraries}
        return [self.define(option, self.spec.satisfies(f"+{name}")) for option, name in options.items()]
