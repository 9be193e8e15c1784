# The tests build this outside the checkout. The target gives the linter its flags.
add_executable(cxx_consumer EXCLUDE_FROM_ALL consumers/cxx/parallel.cpp)
target_link_libraries(cxx_consumer PRIVATE idx::mpi)

idx_add_pytest(configuring)
idx_add_pytest(dependencies)
idx_add_pytest(recipes)
set(tests configuring dependencies recipes)
if(IDX_BUILD_SERVER AND IDX_BUILD_VIEWER AND IDX_WITH_VTK AND IDX_BUILD_FORTRAN AND IDX_BUILD_PYTHON)
  add_executable(client_consumer EXCLUDE_FROM_ALL consumers/cxx/remote.cpp)
  target_link_libraries(client_consumer PRIVATE idx::client)
  idx_add_pytest(installed)
  list(APPEND tests installed)
endif()

set(settings IDX_BUILD_DIR=${PROJECT_BINARY_DIR} IDX_VERSION=${PROJECT_VERSION}
  CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} FC=${CMAKE_Fortran_COMPILER})
set_tests_properties(${tests} PROPERTIES ENVIRONMENT "${settings}")
