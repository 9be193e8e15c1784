add_subdirectory(formats)

# What the programs share: command/ for all, and subcommands/, which work on any Source, for idx and idx-query. It has
# no MPI, so that the viewer needs none.
add_library(idx_command STATIC
  command/arguments.cpp
  command/output.cpp
  command/pending_file.cpp
  command/pieces.cpp
  command/program.cpp
  command/progress_bar.cpp
  command/selection.cpp
  subcommands/find.cpp
  subcommands/histogram.cpp
  subcommands/info.cpp
  subcommands/json.cpp
  subcommands/probe.cpp
  subcommands/read.cpp
  subcommands/source_commands.cpp
  subcommands/survey.cpp
  subcommands/watch.cpp)
target_include_directories(idx_command PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(idx_command PUBLIC idx::idx CLI11::CLI11 PRIVATE nlohmann_json::nlohmann_json)
# These are nearly all templates of CLI11 and nlohmann, which take longer to optimize than they ever run.
set_source_files_properties(subcommands/json.cpp command/program.cpp subcommands/source_commands.cpp
  PROPERTIES COMPILE_OPTIONS -O1)

add_subdirectory(export)
add_subdirectory(convert)

add_executable(idx-cli main.cpp plan.cpp ranks.cpp verify.cpp)
set_target_properties(idx-cli PROPERTIES OUTPUT_NAME idx)
target_link_libraries(idx-cli PRIVATE idx_command idx_convert idx_export nlohmann_json::nlohmann_json)
set_source_files_properties(main.cpp plan.cpp PROPERTIES COMPILE_OPTIONS -O1)
if(IDX_WITH_MPI)
  target_link_libraries(idx-cli PRIVATE idx::mpi)
  set_source_files_properties(ranks.cpp PROPERTIES COMPILE_DEFINITIONS IDX_WITH_MPI)
endif()
if(IDX_WITH_VTK)
  add_subdirectory(convert/vtk)
endif()
add_dependencies(programs idx-cli)
install(TARGETS idx-cli)
