# Scheduling, files and limits. Neither gRPC nor MPI is here, so that this is tested alone and links under
# ThreadSanitizer.
add_library(idx_server_core STATIC
  data/confined_storage.cpp
  data/open_datasets.cpp
  data/root.cpp
  data/tiling.cpp
  host/allowance.cpp
  host/machine.cpp
  schedule/dispatcher.cpp
  schedule/scheduler.cpp
  serve/clients.cpp
  serve/watches.cpp
  work/crew_of_threads.cpp
  work/worker.cpp)
target_include_directories(idx_server_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(idx_server_core PUBLIC idx::idx Threads::Threads)

idx_add_protocol(idx_server_tasks work/tasks.proto)
target_link_libraries(idx_server_tasks PUBLIC idx_v1)

# The answers to all calls, without a listener or MPI. Whatever links it brings the log.
add_library(idx_server_answers STATIC
  serve/call.cpp
  serve/descriptions.cpp
  serve/queries.cpp
  serve/views.cpp
  work/dataset_tasks.cpp
  work/executor.cpp
  work/field_names.cpp
  work/results.cpp)
target_link_libraries(idx_server_answers PUBLIC idx_server_core idx_server_tasks idx_wire)

add_executable(idx-server
  access/announcement.cpp
  access/certificate.cpp
  access/credentials.cpp
  access/token.cpp
  log.cpp
  main.cpp
  serve/listener.cpp
  server.cpp
  work/crew_of_ranks.cpp)
target_link_libraries(idx-server PRIVATE
  idx_server_answers idx_command idx::mpi gRPC::grpc++_reflection OpenSSL::Crypto spdlog::spdlog)

# This is nearly all templates of CLI11, which take longer to optimize than they ever run.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O1)
add_dependencies(programs idx-server)
install(TARGETS idx-server)

add_subdirectory(query)
