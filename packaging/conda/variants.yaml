# The choices that conda-forge's global pins would make for a feedstock.
c_compiler_version:
  - if: linux
    then: "15"
cxx_compiler_version:
  - if: linux
    then: "15"
fortran_compiler_version: ["15"]
c_stdlib:
  - if: linux
    then: sysroot
    else: macosx_deployment_target
c_stdlib_version:
  - if: linux
    then: "2.34"
    else: "13.3"
python: ["3.12"]
# The commands use HDF5 from one rank at a time, and the viewer should not load MPI.
hdf5: ["1.14.* nompi_*"]
