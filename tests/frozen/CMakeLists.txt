idx_add_pytest(frozen_unedited)

# What each release promised. These tests use all parts of the product.
if(NOT (IDX_BUILD_SERVER AND IDX_BUILD_VIEWER AND IDX_BUILD_FORTRAN AND IDX_BUILD_PYTHON))
  return()
endif()
foreach(name kinds files commands protocol consumers)
  idx_register_test(frozen_${name} COMMAND ${IDX_TEST_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
    ${CMAKE_CURRENT_SOURCE_DIR}/v0.1/test_frozen_${name}.py)
endforeach()
set_tests_properties(frozen_consumers PROPERTIES ENVIRONMENT
  "IDX_BUILD_DIR=${PROJECT_BINARY_DIR};CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER};FC=${CMAKE_Fortran_COMPILER}")
# It builds other programs against the libraries.
set_tests_properties(frozen_consumers PROPERTIES LABELS unsanitized)
