# Tests of the library's parts also see its private headers.
add_library(idx_internals INTERFACE)
target_include_directories(idx_internals INTERFACE ${PROJECT_SOURCE_DIR}/libidx/src)

idx_add_test(addressing LIBRARIES idx_internals)
idx_add_test(write_plan LIBRARIES idx_internals)
idx_add_test(writer RANKS 8 LIBRARIES idx::mpi)
idx_add_test(round_trip RANKS 8 LIBRARIES idx::mpi idx_internals)

add_subdirectory(view)
add_subdirectory(cli)
add_subdirectory(foreign)
add_subdirectory(integrity)
add_subdirectory(restart)
add_subdirectory(frozen)
add_subdirectory(sparse)
add_subdirectory(zfp)

add_subdirectory(c)
add_subdirectory(config)
add_subdirectory(convert)
add_subdirectory(export)
add_subdirectory(output)
add_subdirectory(python)
