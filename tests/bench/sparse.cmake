add_executable(sparse_bench sparse_bench.cpp)
target_link_libraries(sparse_bench PRIVATE idx::mpi)
add_dependencies(benchmarks sparse_bench)
