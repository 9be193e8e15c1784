# The fuzzer, which ./run fuzz builds with clang. It is a project of its own, since it instruments only the sources that
# the targets reach.
cmake_minimum_required(VERSION 3.25)
project(libidx_fuzz LANGUAGES C CXX)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(IDX_BUILD_CLIENT ON)
include(${root}/packaging/cmake/dependencies.cmake)

# Abseil was built by gcc and with NDEBUG, which both show in its symbols.
add_compile_definitions(NDEBUG _GLIBCXX_ASSERTIONS)
add_compile_options(-fclang-abi-compat=17 -O1 -gline-tables-only -ffp-contract=off -ffunction-sections
  -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-sanitize=vptr,function)
add_link_options(-fsanitize=fuzzer,address,undefined LINKER:--gc-sections)
include_directories(${root}/libidx/include ${root}/libidx/src ${root}/libidx/cli ${root}/proto/src ${root}/resources
  ${root}/server ${root}/tests ${root}/viewer ${PROJECT_BINARY_DIR})
link_libraries(PkgConfig::lz4 PkgConfig::deflate PkgConfig::xxhash PkgConfig::muparser PkgConfig::zstd zfp::zfp
  nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus protobuf::libprotobuf Threads::Threads)

# A library of the files that match the remaining arguments, whose coverage guides the fuzzer.
function(idx_guiding_library name)
  list(TRANSFORM ARGN PREPEND ${root}/)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} STATIC ${sources})
  target_compile_options(${name} PRIVATE -fsanitize=fuzzer-no-link)
  target_precompile_headers(${name} PRIVATE <algorithm> <chrono> <cmath> <filesystem> <functional> <map> <memory>
    <mutex> <optional> <ranges> <set> <span> <string> <variant> <vector>)
endfunction()

idx_guiding_library(reading libidx/src/codec/*.cpp libidx/src/config/config_file.cpp libidx/src/config/option*.cpp
  libidx/src/config/spelling.cpp libidx/src/core/*.cpp libidx/src/format/*.cpp libidx/src/query/*.cpp
  libidx/src/read/*.cpp libidx/src/read/foreign/*.cpp libidx/src/storage/*.cpp libidx/src/view/*.cpp)
set_source_files_properties(${root}/libidx/src/core/version.cpp PROPERTIES COMPILE_DEFINITIONS IDX_VERSION="fuzz")

idx_guiding_library(converting libidx/cli/convert/arrays/array_file.cpp libidx/cli/convert/arrays/axes.cpp
  libidx/cli/convert/arrays/container.cpp libidx/cli/convert/arrays/npy.cpp libidx/cli/convert/names.cpp
  libidx/cli/convert/plain_file.cpp libidx/cli/convert/vtk/nrrd_header.cpp libidx/cli/convert/vtk/volume.cpp)
idx_guiding_library(connecting proto/src/wire/address.cpp proto/src/wire/connection_file.cpp proto/src/wire/text.cpp)
idx_guiding_library(viewing libidx/cli/command/arguments.cpp libidx/cli/command/output.cpp
  libidx/cli/command/pending_file.cpp viewer/model/answers/exports.cpp viewer/model/state/*.cpp)
idx_guiding_library(serving proto/src/wire/*_messages.cpp proto/src/wire/parts.cpp proto/src/wire/*samples.cpp
  proto/src/wire/chunk_framing.cpp proto/src/wire/zstd_frames.cpp server/data/*.cpp server/host/*.cpp
  server/schedule/*.cpp server/serve/call.cpp server/serve/clients.cpp server/serve/descriptions.cpp
  server/serve/queries.cpp server/serve/views.cpp server/serve/watches.cpp server/work/crew_of_threads.cpp
  server/work/dataset_tasks.cpp server/work/executor.cpp server/work/field_names.cpp server/work/results.cpp
  server/work/worker.cpp)

set(generated idx/v1/idx.pb.cc work/tasks.pb.cc)
set(protocols ${root}/proto/idx/v1/idx.proto ${root}/server/work/tasks.proto)
add_custom_command(OUTPUT ${generated} DEPENDS ${protocols} VERBATIM
  COMMAND protobuf::protoc --cpp_out=${PROJECT_BINARY_DIR} -I${root}/proto -I${root}/server ${protocols})
add_library(messages STATIC ${generated})
target_compile_options(messages PRIVATE -O0 -fno-sanitize=undefined)
target_link_libraries(serving PUBLIC messages connecting)
target_precompile_headers(serving PRIVATE <work/tasks.pb.h>)

add_library(harness STATIC ../datasets.cpp ../target.cpp ../../support/memory_storage.cpp)
set_source_files_properties(../target.cpp PROPERTIES COMPILE_DEFINITIONS IDX_TESTS_DIR="${root}/tests")

# The program `name`. The remaining arguments are the libraries that it needs besides `reading`.
function(idx_fuzzer name)
  add_executable(${name} main.cpp ../targets/${name}.cpp)
  target_compile_definitions(${name} PRIVATE IDX_FUZZ_TARGET=${name}_target)
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE harness ${ARGN} reading)
endfunction()

idx_fuzzer(blocks)
idx_fuzzer(connection_file connecting)
idx_fuzzer(header)
idx_fuzzer(npy converting)
idx_fuzzer(nrrd converting)
idx_fuzzer(options)
idx_fuzzer(requests serving)
idx_fuzzer(step_record)
idx_fuzzer(templates)
idx_fuzzer(viewer_state viewing)
idx_fuzzer(zfp)
