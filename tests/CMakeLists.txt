find_package(Qt6 REQUIRED COMPONENTS Test)
find_package(Python REQUIRED COMPONENTS Interpreter)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
cmake_path(SET IDX_SHARED_DIR NORMALIZE ${PROJECT_SOURCE_DIR}/../shared)
set(IDX_TEST_ENVIRONMENT
  PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin
  PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python
  IDX_SHARED_DIR=set:${IDX_SHARED_DIR}
  IDX_SOURCE_DIR=set:${PROJECT_SOURCE_DIR}
  IDX_TEST_BIN_DIR=set:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
include(sanitizers/sanitizers.cmake)

# Registers COMMAND as a test. A WINDOW test gets an X server of its own on Linux.
function(idx_register_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg WINDOW "" COMMAND)
  set(seconds 600)
  if(IDX_SANITIZER)
    idx_check_reports(${name} arg_COMMAND)
    set(seconds 1800)
  endif()
  if(arg_WINDOW AND LINUX)
    list(PREPEND arg_COMMAND xvfb-run -a -s "-screen 0 1600x1200x24 -nolisten tcp")
  endif()
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${seconds} ENVIRONMENT_MODIFICATION "${IDX_TEST_ENVIRONMENT}")
  idx_label_test(${name})
endfunction()

# A Qt Test program from NAME_test.cpp. With RANKS it runs under mpiexec.
function(idx_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg WINDOW RANKS "SOURCES;LIBRARIES")
  add_executable(${name}_test ${name}_test.cpp ${arg_SOURCES})
  set_target_properties(${name}_test PROPERTIES AUTOMOC ON)
  # Tests spend longer in the optimizer than it saves them.
  target_compile_options(${name}_test PRIVATE -O1)
  target_link_libraries(${name}_test PRIVATE idx_test_support ${arg_LIBRARIES})
  set(command $<TARGET_FILE:${name}_test>)
  if(arg_RANKS)
    list(PREPEND command ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${arg_RANKS})
  endif()
  if(arg_WINDOW)
    idx_register_test(${name} WINDOW COMMAND ${command})
  else()
    idx_register_test(${name} COMMAND ${command})
  endif()
endfunction()

# The pytest file test_NAME.py.
function(idx_add_pytest name)
  idx_register_test(${name} ${ARGN} COMMAND
    ${IDX_TEST_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
endfunction()

add_subdirectory(support)
add_subdirectory(libidx)
add_subdirectory(bench)
add_subdirectory(packaging)
add_subdirectory(frozen)
if(IDX_BUILD_SERVER)
  add_subdirectory(proto)
  add_subdirectory(server)
endif()
if(IDX_BUILD_SERVER AND IDX_BUILD_VIEWER)
  add_subdirectory(viewer)
  add_subdirectory(e2e)
  add_subdirectory(fuzz)
endif()
