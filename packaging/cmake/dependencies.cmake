# Finds every library that the chosen parts need. One error names all that are missing, and the options to do without.

set(idx_missing "")
set(idx_ways_out "")

# `option` switches off the part that needs `what`. It is ALWAYS for what libidx itself needs.
macro(idx_note_missing what option debian)
  if("${option}" STREQUAL ALWAYS)
    string(APPEND idx_missing "  ${what}, for libidx itself (Debian 12: ${debian})\n")
  else()
    string(APPEND idx_missing "  ${what}, for ${option} (Debian 12: ${debian})\n")
    list(APPEND idx_ways_out -D${option}=OFF)
  endif()
endmacro()

# The remaining arguments are those of find_package.
macro(idx_find option debian package)
  if("${option}" STREQUAL ALWAYS OR ${option})
    find_package(${package} ${ARGN} QUIET)
    if(NOT ${package}_FOUND)
      string(REGEX MATCH "^${package}( [0-9.]+)?" idx_what "${package} ${ARGV3}")
      idx_note_missing("${idx_what}" ${option} "${debian}")
    endif()
  endif()
endmacro()

# Gives the target PkgConfig::`name`, for libraries that do not come with CMake files everywhere.
macro(idx_find_module option debian name module)
  if("${option}" STREQUAL ALWAYS OR ${option})
    pkg_check_modules(${name} QUIET IMPORTED_TARGET ${module})
    if(NOT ${name}_FOUND)
      idx_note_missing(${module} ${option} "${debian}")
    endif()
  endif()
endmacro()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

idx_find_module(ALWAYS liblz4-dev lz4 liblz4)
idx_find_module(ALWAYS libdeflate-dev deflate libdeflate)
idx_find_module(ALWAYS libxxhash-dev xxhash libxxhash)
idx_find_module(ALWAYS libmuparser-dev muparser muparser)
idx_find(ALWAYS libzfp-dev zfp 1.0)
idx_find(ALWAYS nlohmann-json3-dev nlohmann_json 3.11)
idx_find(ALWAYS libtomlplusplus-dev tomlplusplus 3.3)

set(MPI_CXX_SKIP_MPICXX ON)
idx_find(IDX_WITH_MPI libopenmpi-dev MPI COMPONENTS C CXX)

idx_find(IDX_BUILD_COMMANDS libcli11-dev CLI11 2.1)
idx_find(IDX_WITH_HDF5 libhdf5-dev HDF5 1.10.7 COMPONENTS C HL)
idx_find_module(IDX_WITH_NETCDF libnetcdf-dev netcdf netcdf>=4.6)

# gRPC finds the protobuf that it was built with, which has CMake files of its own on some systems only.
idx_find(IDX_BUILD_CLIENT "libgrpc++-dev libprotobuf-dev protobuf-compiler-grpc" gRPC CONFIG)
idx_find_module(IDX_BUILD_CLIENT libzstd-dev zstd libzstd)

idx_find(IDX_BUILD_SERVER libssl-dev OpenSSL 3)
idx_find(IDX_BUILD_SERVER libspdlog-dev spdlog)

idx_find(IDX_BUILD_VIEWER "qt6-base-dev qt6-svg-dev" Qt6 6.4 COMPONENTS Gui Svg Widgets)
set(IDX_VTK_SCENE_MODULES
  CommonCore CommonDataModel FiltersSources RenderingCore RenderingOpenGL2 RenderingVolumeOpenGL2)
idx_find(IDX_BUILD_VIEWER "too old" VTK 9.4 COMPONENTS ${IDX_VTK_SCENE_MODULES} FiltersCore)
idx_find(IDX_WITH_VTK "too old" VTK 9.4 COMPONENTS IOImage IOLegacy IOXML)

if(idx_missing)
  set(advice "Install them as docs/installing.md says, or add their folders to CMAKE_PREFIX_PATH.")
  if(idx_ways_out)
    list(REMOVE_DUPLICATES idx_ways_out)
    list(JOIN idx_ways_out " " idx_ways_out)
    string(APPEND advice "\nTo build without those parts, add:\n  ${idx_ways_out}")
  endif()
  message(FATAL_ERROR "These were not found, or are too old:\n${idx_missing}${advice}\n")
endif()
