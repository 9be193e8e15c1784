if(IDX_BUILD_SERVER)
  # The tests of the client use these too.
  add_library(server_bench_support STATIC server_data.cpp server_proxy.cpp)
  target_link_libraries(server_bench_support PUBLIC idx::client idx_wire idx_test_support)

  add_executable(server_bench server_bench.cpp server_crowd.cpp server_views.cpp)
  target_compile_options(server_bench PRIVATE -O1)
  target_link_libraries(server_bench PRIVATE server_bench_support)
  add_dependencies(server_bench idx-server)
  add_dependencies(benchmarks server_bench)
  idx_register_test(server_crowd COMMAND server_bench crowd ${CMAKE_CURRENT_BINARY_DIR}/crowd 256 3)
endif()
