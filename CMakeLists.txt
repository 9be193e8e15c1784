cmake_minimum_required(VERSION 3.25)
project(libidx VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Parallel multiresolution I/O in the IDX format")

include(CMakeDependentOption)
option(IDX_WITH_MPI "Build idx::mpi, and the programs that run under mpiexec" ON)
option(IDX_BUILD_COMMANDS "Build the idx command and the demo simulation" ON)
cmake_dependent_option(IDX_WITH_HDF5 "Let the commands read and write HDF5 files" ON IDX_BUILD_COMMANDS OFF)
cmake_dependent_option(IDX_WITH_NETCDF "Let the commands read and write netCDF files" ON IDX_BUILD_COMMANDS OFF)
option(IDX_BUILD_FORTRAN "Build the Fortran module" OFF)
option(IDX_BUILD_PYTHON "Build the Python package" OFF)
option(IDX_BUILD_CLIENT "Build the gRPC protocol and its client" ON)
cmake_dependent_option(IDX_BUILD_SERVER "Build idx-server and idx-query" ON
  "IDX_BUILD_CLIENT;IDX_BUILD_COMMANDS;IDX_WITH_MPI" OFF)
cmake_dependent_option(IDX_BUILD_VIEWER "Build idx-viewer" ON "IDX_BUILD_CLIENT;IDX_BUILD_COMMANDS" OFF)
cmake_dependent_option(IDX_WITH_VTK "Let idx convert read VTK, NRRD and MetaImage files" ${IDX_BUILD_VIEWER}
  IDX_BUILD_COMMANDS OFF)
cmake_dependent_option(IDX_BUILD_TESTS "Build the tests and benchmarks" OFF "IDX_WITH_MPI;IDX_BUILD_COMMANDS" OFF)
option(IDX_WARNINGS_AS_ERRORS "Stop at compiler warnings" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# There are no modules, and clang-tidy rejects the flags that gcc scans for them with.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Designated initializers leave members out on purpose.
add_compile_options(-Wall -Wextra "$<$<COMPILE_LANGUAGE:C,CXX>:-Wshadow;-Wno-missing-field-initializers>"
  $<$<BOOL:${IDX_WARNINGS_AS_ERRORS}>:-Werror>)

if(IDX_BUILD_FORTRAN)
  enable_language(Fortran)
endif()
include(packaging/cmake/layout.cmake)
include(packaging/cmake/dependencies.cmake)

# Everything that a user runs. Each program adds itself.
add_custom_target(programs)

add_subdirectory(libidx)
if(IDX_BUILD_CLIENT)
  add_subdirectory(proto)
endif()
if(IDX_BUILD_SERVER)
  add_subdirectory(server)
endif()
if(IDX_BUILD_VIEWER)
  add_subdirectory(viewer)
endif()
add_subdirectory(packaging)
if(IDX_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
