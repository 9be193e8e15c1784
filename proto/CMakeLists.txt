# The static library `target`, generated from the file `proto` below the current folder. SERVICES adds gRPC's code.
function(idx_add_protocol target proto)
  cmake_parse_arguments(PARSE_ARGV 2 arg SERVICES "" "")
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/generated)
  string(REGEX REPLACE "\\.proto$" "" stem ${folder}/${proto})
  set(outputs ${stem}.pb.cc ${stem}.pb.h)
  set(flags --cpp_out=${folder} -I${CMAKE_CURRENT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/proto)
  if(arg_SERVICES)
    list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
    list(APPEND flags --grpc_out=${folder} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  endif()
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${outputs} COMMAND protobuf::protoc ${flags} ${proto} DEPENDS ${proto} VERBATIM)
  add_library(${target} STATIC ${outputs})
  target_include_directories(${target} SYSTEM PUBLIC ${folder})
  target_compile_options(${target} PRIVATE -w)
  # Abseil's classes differ without it, and gRPC's libraries were built with it.
  target_compile_definitions(${target} PUBLIC NDEBUG)
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf $<$<BOOL:${arg_SERVICES}>:gRPC::grpc++>)
endfunction()

idx_add_protocol(idx_v1 idx/v1/idx.proto SERVICES)

add_subdirectory(src/wire)

add_library(idx_client STATIC
  src/client/askpass.cpp
  src/client/client.cpp
  src/client/connection.cpp
  src/client/credit_window.cpp
  src/client/link.cpp
  src/client/process.cpp
  src/client/remote_streams.cpp
  src/client/route.cpp
  src/client/ssh_folder.cpp
  src/client/ssh_login.cpp
  src/client/tunnel.cpp
  src/client/view_progress.cpp)
add_library(idx::client ALIAS idx_client)
target_include_directories(idx_client PUBLIC include)
target_link_libraries(idx_client PUBLIC idx::idx PRIVATE idx_wire nlohmann_json::nlohmann_json Threads::Threads)
# It waits for networks and processes. The work on samples is in idx_wire.
target_compile_options(idx_client PRIVATE -O1)

# The installed client is shared, so that its users need neither gRPC's headers nor its CMake files. The programs here
# link the static one: some use the messages too, and protobuf refuses two copies of them in one process.
add_library(idx_client_shared SHARED $<TARGET_OBJECTS:idx_client>)
target_include_directories(idx_client_shared INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(idx_client_shared PUBLIC idx::idx PRIVATE idx_wire Threads::Threads)
set_target_properties(idx_client_shared PROPERTIES
  OUTPUT_NAME idx_client EXPORT_NAME client VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
install(TARGETS idx_client_shared EXPORT idx-targets)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES idx/v1/idx.proto DESTINATION ${CMAKE_INSTALL_DATADIR}/libidx/proto/idx/v1)

if(IDX_BUILD_PYTHON)
  add_subdirectory(python)
endif()
