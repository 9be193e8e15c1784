# Which tests run under which sanitizer, and how. CMakePresets.json has the compiler's flags, and sets IDX_SANITIZER to
# "address" or "thread".

set(IDX_SANITIZERS_DIR ${CMAKE_CURRENT_LIST_DIR})

# Tests by label. For the first two, the target LABEL_tests builds all that they need.
#
# These use several threads, and link without gRPC, whose locks ThreadSanitizer cannot see.
set(IDX_TESTS_threads
  async changing_run large_read local_view_stream scheduler server_threads targets threads viewer_threads
  writer_thread)
# The main tests of libidx, which need none of the other parts built.
set(IDX_TESTS_core
  addressing async c_interface changing_run damage foreign_mutations kernels large_read local_view_stream merge options
  out_of_memory parallel_read parallel_read_errors posix recovery round_trip sparse threads writer writer_thread zfp)
# These build other programs against the libraries, or measure memory, most of which would be the sanitizer's.
set(IDX_TESTS_unsanitized configuring convert_streaming installed python_install recipes)

add_custom_target(core_tests)
add_custom_target(threads_tests)

function(idx_label_test name)
  foreach(label core threads unsanitized)
    if(name IN_LIST IDX_TESTS_${label})
      set_property(TEST ${name} APPEND PROPERTY LABELS ${label})
      if(TARGET ${label}_tests)
        add_dependencies(${label}_tests ${name}_test)
      endif()
    endif()
  endforeach()
endfunction()

# Changes the command in `variable` so that a report from any of its processes fails the test `name`.
function(idx_check_reports name variable)
  set(command ${${variable}})
  list(POP_FRONT command program)
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  endif()
  set(${variable} ${IDX_SANITIZERS_DIR}/check_reports ${PROJECT_BINARY_DIR}/reports/${name} ${program} ${command}
    PARENT_SCOPE)
endfunction()

set(IDX_TEST_PYTHON ${Python_EXECUTABLE})
if(IDX_BUILD_PYTHON)
  # In every build, so that the linter knows its flags.
  add_library(python_main OBJECT EXCLUDE_FROM_ALL ${IDX_SANITIZERS_DIR}/python.cpp)
  target_link_libraries(python_main PRIVATE Python::Module)
endif()
if(IDX_BUILD_PYTHON AND IDX_SANITIZER STREQUAL address)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Embed)
  add_executable(sanitized_python)
  target_link_libraries(sanitized_python PRIVATE python_main Python::Python)
  # The sanitizer looks for the C++ library only as the program starts, and needs it for the modules' exceptions.
  target_link_options(sanitized_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--no-as-needed>)
  set_target_properties(sanitized_python PROPERTIES OUTPUT_NAME python RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(IDX_TEST_PYTHON $<TARGET_FILE:sanitized_python>)
endif()
