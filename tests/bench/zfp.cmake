find_package(zfp 1.0 REQUIRED)
add_executable(zfp_bench zfp_bench.cpp)
target_link_libraries(zfp_bench PRIVATE idx::mpi zfp::zfp)
add_dependencies(benchmarks zfp_bench)
