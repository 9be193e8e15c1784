# Where things are installed, and how they find each other wherever the tree is moved.

include(GNUInstallDirs)

if(APPLE)
  set(IDX_ORIGIN @loader_path)
else()
  set(IDX_ORIGIN $ORIGIN)
endif()
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE bin_to_lib)
list(PREPEND CMAKE_INSTALL_RPATH ${IDX_ORIGIN} ${IDX_ORIGIN}/${bin_to_lib})

# On a cluster the dependencies lie in folders of their own, and a job should not need their modules loaded.
if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()
