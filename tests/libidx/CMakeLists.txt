add_subdirectory(view)
add_subdirectory(cli)
