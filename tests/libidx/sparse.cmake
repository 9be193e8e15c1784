add_subdirectory(sparse)
