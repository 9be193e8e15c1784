add_library(idx_client INTERFACE)
add_library(idx::client ALIAS idx_client)
target_include_directories(idx_client INTERFACE include)
target_link_libraries(idx_client INTERFACE idx::idx)
