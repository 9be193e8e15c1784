add_executable(soak_simulation simulation.cpp)
target_link_libraries(soak_simulation PRIVATE idx::mpi idx_test_support)

add_executable(soak_viewer viewer.cpp audit.cpp user.cpp)
target_link_libraries(soak_viewer PRIVATE idx_window_driver)

add_custom_target(soak_programs)
add_dependencies(soak_programs soak_simulation soak_viewer idx-cli idx-server)
foreach(target soak_simulation soak_viewer)
  target_compile_options(${target} PRIVATE -O1)
endforeach()

idx_add_pytest(soak WINDOW)
if(IDX_SANITIZER)
  # A sanitizer holds freed memory back.
  set_tests_properties(soak PROPERTIES ENVIRONMENT IDX_SOAK_IGNORES_MEMORY=1)
endif()
