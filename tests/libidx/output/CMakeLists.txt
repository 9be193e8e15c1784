add_library(idx_test_output STATIC scene.cpp)
target_compile_options(idx_test_output PRIVATE -O1)
target_link_libraries(idx_test_output PUBLIC idx_test_support idx::mpi)

# Each runs under MPI_THREAD_MULTIPLE as it is, and under the level that IDX_TEST_THREADS names.
idx_add_test(async RANKS 3 LIBRARIES idx_test_output)
idx_add_test(writer_thread RANKS 3 LIBRARIES idx_test_output)
idx_add_test(targets RANKS 4 LIBRARIES idx_test_output idx_internals)
foreach(run async:3:funneled async:3:serialized targets:4:funneled targets:4:single
    writer_thread:3:funneled writer_thread:3:serialized writer_thread:3:single)
  string(REPLACE ":" ";" run ${run})
  list(POP_FRONT run name ranks level)
  idx_register_test(${name}_${level} COMMAND
    ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${name}_test>)
  set_tests_properties(${name}_${level} PROPERTIES ENVIRONMENT IDX_TEST_THREADS=${level})
endforeach()

idx_add_pytest(output_commands)
