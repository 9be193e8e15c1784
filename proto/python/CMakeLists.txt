idx_add_python_module(idx_python_client . libidx_client client.cpp)
target_link_libraries(idx_python_client PRIVATE idx::client)
add_dependencies(idx_python_client idx_python)
