add_library(idx SHARED
  src/codec/codec.cpp
  src/codec/padded_lz4.cpp
  src/codec/values.cpp
  src/codec/zfp.cpp
  src/codec/zfp_groups.cpp
  src/core/box.cpp
  src/core/box_index.cpp
  src/core/checksum.cpp
  src/core/collectives.cpp
  src/core/communicator.cpp
  src/core/description.cpp
  src/core/error.cpp
  src/core/field.cpp
  src/core/geometry.cpp
  src/core/hot_buffer.cpp
  src/core/look_alikes.cpp
  src/core/parallel.cpp
  src/core/saved_text.cpp
  src/core/scan.cpp
  src/core/strided.cpp
  src/core/template.cpp
  src/core/text.cpp
  src/core/version.cpp
  src/format/block_table.cpp
  src/format/blocking.cpp
  src/format/catalogue.cpp
  src/format/chunks.cpp
  src/format/coverage.cpp
  src/format/file_names.cpp
  src/format/header.cpp
  src/format/header_extension.cpp
  src/format/header_fields.cpp
  src/format/header_geometry.cpp
  src/format/header_keys.cpp
  src/format/header_text.cpp
  src/format/header_time.cpp
  src/format/inventory.cpp
  src/format/json.cpp
  src/format/layout.cpp
  src/format/partition.cpp
  src/format/range_pages.cpp
  src/format/step_record.cpp
  src/format/stored_blocks.cpp
  src/read/accented_paths.cpp
  src/read/block_decoder.cpp
  src/read/block_reader.cpp
  src/read/chunk_reader.cpp
  src/read/dataset.cpp
  src/read/field_reader.cpp
  src/read/find_in_step.cpp
  src/read/foreign/block_steps.cpp
  src/read/foreign/chunked_steps.cpp
  src/read/foreign/foreign.cpp
  src/read/foreign/listed_store.cpp
  src/read/foreign/openvisus.cpp
  src/read/foreign/partitioned_steps.cpp
  src/read/foreign/raw_steps.cpp
  src/read/foreign/stored_files.cpp
  src/read/header_link.cpp
  src/read/joined_store.cpp
  src/read/long_rows.cpp
  src/read/own_step.cpp
  src/read/own_store.cpp
  src/read/range_pyramid.cpp
  src/read/read_job.cpp
  src/read/reports.cpp
  src/read/scratch.cpp
  src/read/snapshot.cpp
  src/read/step_directory.cpp
  src/read/stored_levels.cpp
  src/read/strips.cpp
  src/read/summary.cpp
  src/read/table_store.cpp
  src/read/verify.cpp
  src/storage/files.cpp
  src/storage/posix_storage.cpp
  src/storage/storage.cpp)
add_library(idx::idx ALIAS idx)
target_include_directories(idx PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE src)
target_compile_features(idx PUBLIC cxx_std_20)
set_source_files_properties(src/core/version.cpp PROPERTIES COMPILE_DEFINITIONS IDX_VERSION="${PROJECT_VERSION}")
# Stored ranges must match what a reader computes on any CPU, so a * b + c is never fused. Nobody replaces the
# library's functions at load time, so they may be inlined.
target_compile_options(idx PRIVATE -ffp-contract=off -fno-math-errno $<$<BOOL:${LINUX}>:-fno-semantic-interposition>)
target_link_libraries(idx PRIVATE
  PkgConfig::lz4 PkgConfig::deflate PkgConfig::xxhash zfp::zfp nlohmann_json::nlohmann_json Threads::Threads)
set_target_properties(idx PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  target_sources(idx PRIVATE src/core/checksum_avx2.cpp)
  set_source_files_properties(src/core/checksum_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
  set_source_files_properties(src/core/checksum.cpp PROPERTIES COMPILE_DEFINITIONS IDX_HAS_AVX2_CHECKSUM)
endif()
add_subdirectory(src/config)
add_subdirectory(src/query)
add_subdirectory(src/read/parallel)
add_subdirectory(src/view)
add_subdirectory(src/write)
install(TARGETS idx EXPORT idx-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE PATTERN mpi.hpp EXCLUDE)

if(IDX_WITH_MPI)
  add_library(idx_mpi SHARED src/mpi/mpi_communicator.cpp)
  add_library(idx::mpi ALIAS idx_mpi)
  # A project without C++ has no such target, so the installed package adds MPI by itself.
  target_link_libraries(idx_mpi PUBLIC idx::idx $<BUILD_INTERFACE:MPI::MPI_CXX>)
  set_target_properties(idx_mpi PROPERTIES
    EXPORT_NAME mpi VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  install(TARGETS idx_mpi EXPORT idx-targets)
  install(FILES include/idx/mpi.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/idx)
endif()

add_subdirectory(c)
add_subdirectory(fortran)
if(IDX_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(IDX_BUILD_COMMANDS)
  add_subdirectory(cli)
  add_subdirectory(examples)
endif()
