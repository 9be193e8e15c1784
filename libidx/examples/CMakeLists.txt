if(IDX_WITH_MPI)
  add_executable(idx-demo-sim demo_sim.cpp gray_scott.cpp subdomain.cpp)
  target_link_libraries(idx-demo-sim PRIVATE idx::mpi idx_command)
  # Whether a cell meets the vector loop or its scalar tail depends on the ranks, so both must round alike.
  set_source_files_properties(gray_scott.cpp PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-fopenmp-simd")
  add_dependencies(programs idx-demo-sim)
endif()
