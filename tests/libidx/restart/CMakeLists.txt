idx_add_test(read_plan LIBRARIES idx_internals)
idx_add_test(large_read SOURCES arrays.cpp LIBRARIES idx_internals)
idx_add_test(parallel_read RANKS 8 SOURCES arrays.cpp example.cpp LIBRARIES idx::mpi idx_internals)
idx_add_test(parallel_read_errors RANKS 3 SOURCES arrays.cpp LIBRARIES idx::mpi)
