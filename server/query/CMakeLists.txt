add_executable(idx-query main.cpp stats.cpp view.cpp)
target_include_directories(idx-query PRIVATE ${PROJECT_SOURCE_DIR}/server)
target_link_libraries(idx-query PRIVATE idx::client idx_export nlohmann_json::nlohmann_json)
# These are nearly all templates of CLI11 and nlohmann, which take longer to optimize than they ever run.
target_compile_options(idx-query PRIVATE -O1)
add_dependencies(programs idx-query)
install(TARGETS idx-query)
