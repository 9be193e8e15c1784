target_sources(idx PRIVATE
  announcer.cpp
  config_file.cpp
  configuration.cpp
  option_table.cpp
  options.cpp
  programs.cpp
  spelling.cpp)
target_link_libraries(idx PRIVATE tomlplusplus::tomlplusplus)
# A simulation may hold another version of toml++, so this one's symbols stay inside. A parser of small files gains
# nothing from the optimizer's time.
set_source_files_properties(config_file.cpp TARGET_DIRECTORY idx PROPERTIES COMPILE_OPTIONS "-fvisibility=hidden;-O1")

install(FILES ${PROJECT_SOURCE_DIR}/resources/libidx.toml DESTINATION ${CMAKE_INSTALL_DATADIR}/libidx)
