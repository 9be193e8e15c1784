idx_add_test(messages LIBRARIES idx_wire)

idx_add_test(client LIBRARIES server_bench_support)
add_dependencies(client_test idx-server)

add_executable(client_driver client_driver.cpp)
target_compile_options(client_driver PRIVATE -O1)
target_link_libraries(client_driver PRIVATE idx::client)
idx_add_pytest(query)

if(LINUX)
  # It is loaded into sshd, which has no sanitizer.
  add_library(sshd_account MODULE sshd_account.cpp)
  set_target_properties(sshd_account PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  target_compile_options(sshd_account PRIVATE -fno-sanitize=all)
  target_link_options(sshd_account PRIVATE -fno-sanitize=all)
  target_link_libraries(sshd_account PRIVATE ${CMAKE_DL_LIBS})
  idx_add_pytest(ssh)
endif()
