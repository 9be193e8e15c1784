set(nrrd ${PROJECT_SOURCE_DIR}/libidx/cli/convert/vtk)
idx_add_test(fuzz_replay
  SOURCES
    datasets.cpp
    target.cpp
    targets/blocks.cpp
    targets/connection_file.cpp
    targets/header.cpp
    targets/npy.cpp
    targets/nrrd.cpp
    targets/options.cpp
    targets/requests.cpp
    targets/step_record.cpp
    targets/templates.cpp
    targets/viewer_state.cpp
    targets/zfp.cpp
    ${nrrd}/nrrd_header.cpp
    ${nrrd}/volume.cpp
  LIBRARIES idx_convert idx_server_answers idx_viewer_engine zfp::zfp)
target_include_directories(fuzz_replay_test PRIVATE ${PROJECT_SOURCE_DIR}/libidx/src)
set_source_files_properties(target.cpp PROPERTIES COMPILE_DEFINITIONS IDX_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")

# Only libfuzzer/ builds this. Here it gets a command for clang-tidy.
add_library(fuzz_main OBJECT EXCLUDE_FROM_ALL libfuzzer/main.cpp)
target_include_directories(fuzz_main PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(fuzz_main PRIVATE IDX_FUZZ_TARGET=header_target)
