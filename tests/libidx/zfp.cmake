add_subdirectory(zfp)
