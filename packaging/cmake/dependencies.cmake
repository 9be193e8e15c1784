# Finds every library that the chosen parts need. One error names all that are missing, and the options to do without.
#
# Each need begins with the option that switches its part off, or ALWAYS, and the packages that meet it on Debian and on
# conda-forge.

macro(idx_note_missing option debian conda what)
  if("${option}" STREQUAL "ALWAYS")
    string(APPEND idx_missing "  ${what}, for libidx itself\n")
  else()
    string(APPEND idx_missing "  ${what}, for ${option}\n")
    list(APPEND idx_ways_out ${option}=OFF)
  endif()
  list(APPEND idx_debian_packages ${debian})
  list(APPEND idx_conda_packages ${conda})
endmacro()

# The remaining arguments are those of find_package.
macro(idx_find option debian conda package)
  if("${option}" STREQUAL "ALWAYS" OR ${option})
    find_package(${package} ${ARGN} QUIET)
    if(NOT ${package}_FOUND)
      string(REGEX MATCH "^${package}( [0-9.]+)?" idx_what "${package} ${ARGN}")
      idx_note_missing(${option} "${debian}" "${conda}" "${idx_what}")
    endif()
  endif()
endmacro()

# Gives the target PkgConfig::`name`, for libraries that do not come with CMake files everywhere.
macro(idx_find_module option debian conda name module)
  if("${option}" STREQUAL "ALWAYS" OR ${option})
    if(PkgConfig_FOUND)
      pkg_check_modules(${name} QUIET IMPORTED_TARGET ${module})
    endif()
    if(NOT ${name}_FOUND)
      idx_note_missing(${option} "${debian}" "${conda}" ${module})
    endif()
  endif()
endmacro()

# Adds `heading` and a line to paste to idx_advice, unless there are no remaining arguments to put on that line.
function(idx_advise heading command)
  set(words ${ARGN})
  if(words)
    list(REMOVE_DUPLICATES words)
    list(JOIN words " " line)
    set(idx_advice "${idx_advice}${heading}\n  ${command}${line}\n" PARENT_SCOPE)
  endif()
endfunction()

find_package(Threads REQUIRED)

idx_find(ALWAYS pkg-config pkg-config PkgConfig)
idx_find_module(ALWAYS liblz4-dev lz4-c lz4 liblz4)
idx_find_module(ALWAYS libdeflate-dev libdeflate deflate libdeflate)
idx_find_module(ALWAYS libxxhash-dev xxhash xxhash libxxhash)
idx_find_module(ALWAYS libmuparser-dev muparser muparser muparser)
idx_find(ALWAYS libzfp-dev zfp zfp 1.0)
idx_find(ALWAYS nlohmann-json3-dev nlohmann_json nlohmann_json 3.11)
idx_find(ALWAYS libtomlplusplus-dev tomlplusplus tomlplusplus 3.3)

set(MPI_CXX_SKIP_MPICXX ON)
idx_find(IDX_WITH_MPI libopenmpi-dev openmpi MPI COMPONENTS C CXX)

idx_find(IDX_BUILD_COMMANDS libcli11-dev cli11 CLI11 2.1)
idx_find(IDX_WITH_HDF5 libhdf5-dev hdf5 HDF5 1.10.7 COMPONENTS C HL)
idx_find_module(IDX_WITH_NETCDF libnetcdf-dev libnetcdf netcdf netcdf>=4.6)

# gRPC finds the protobuf that it was built with, which has CMake files of its own on some systems only.
idx_find(IDX_BUILD_CLIENT "libgrpc++-dev;libprotobuf-dev;protobuf-compiler-grpc" libgrpc gRPC CONFIG)
idx_find_module(IDX_BUILD_CLIENT libzstd-dev zstd zstd libzstd)

idx_find(IDX_BUILD_SERVER libssl-dev openssl OpenSSL 3)
idx_find(IDX_BUILD_SERVER libspdlog-dev spdlog spdlog)

# Debian 12's VTK is too old, so its Qt is of no use either.
idx_find(IDX_BUILD_VIEWER "" qt6-main Qt6 6.4 COMPONENTS Gui Svg Widgets)
set(IDX_VTK_SCENE_MODULES
  CommonCore CommonDataModel FiltersSources RenderingCore RenderingOpenGL2 RenderingVolumeOpenGL2)
idx_find(IDX_BUILD_VIEWER "" vtk VTK 9.4 COMPONENTS ${IDX_VTK_SCENE_MODULES} FiltersCore)
idx_find(IDX_WITH_VTK "" vtk VTK 9.4 COMPONENTS IOImage IOLegacy IOXML)

if(idx_missing)
  if(SKBUILD)
    list(TRANSFORM idx_ways_out PREPEND "-C cmake.define.")
  else()
    list(TRANSFORM idx_ways_out PREPEND -D)
  endif()
  idx_advise("To build without those parts, add:" "" ${idx_ways_out})
  idx_advise("Debian and Ubuntu have:" "apt-get install " ${idx_debian_packages})
  idx_advise("conda-forge has:" "conda install -c conda-forge " ${idx_conda_packages})
  message(FATAL_ERROR "These were not found, or are too old:\n${idx_missing}${idx_advice}"
    "If they are installed elsewhere, add their folders to CMAKE_PREFIX_PATH.\n")
endif()
