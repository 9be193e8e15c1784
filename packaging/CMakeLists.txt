# What an installed tree holds beside the targets, which each folder installs itself.

include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/idx)
configure_package_config_file(cmake/idx-config.cmake.in idx-config.cmake
  INSTALL_DESTINATION ${config_folder} PATH_VARS CMAKE_INSTALL_DATADIR NO_SET_AND_CHECK_MACRO
  NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(idx-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT idx-targets NAMESPACE idx:: DESTINATION ${config_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/idx-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/idx-config-version.cmake
  DESTINATION ${config_folder})

# Installs NAME.pc for the library lib`library`, if this build has `target`. A second one, in the build's pkgconfig
# folder, links a program against the build itself.
function(idx_add_pkg_config name target library description)
  if(NOT TARGET ${target})
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 4 arg "" "REQUIRES;INCLUDE" "")
  set(prefix ${CMAKE_INSTALL_PREFIX})
  cmake_path(RELATIVE_PATH prefix BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  # These leave a folder alone that was given as an absolute path.
  cmake_path(APPEND libdir "\${prefix}" ${CMAKE_INSTALL_LIBDIR})
  cmake_path(APPEND includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})
  cmake_path(APPEND datadir "\${prefix}" ${CMAKE_INSTALL_DATADIR})
  configure_file(cmake/library.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  file(READ cmake/uninstalled.pc.in text)
  string(CONFIGURE "${text}" text @ONLY)
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/pkgconfig/${name}.pc CONTENT "${text}")
  # pip builds that target too, and needs only the Python package.
  if(NOT SKBUILD)
    add_dependencies(programs ${target})
  endif()
endfunction()

idx_add_pkg_config(idx idx idx "${PROJECT_DESCRIPTION}, for C++20")
idx_add_pkg_config(idx-mpi idx_mpi idx_mpi "libidx on MPI ranks, for C++20" REQUIRES "idx = ${PROJECT_VERSION}")
idx_add_pkg_config(idx-client idx_client_shared idx_client "The client of idx-server, for C++20"
  REQUIRES "idx = ${PROJECT_VERSION}")
idx_add_pkg_config(idx-c idx_c idx_c "libidx for C")
idx_add_pkg_config(idx-fortran idx_fortran idx_fortran "libidx for Fortran" INCLUDE /idx/fortran)

install(FILES ../LICENSE ../README.md TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
if(IDX_BUILD_SERVER)
  install(FILES idx-server.slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/libidx)
endif()
if(IDX_BUILD_VIEWER AND NOT APPLE)
  install(FILES desktop/idx-viewer.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
  install(FILES desktop/libidx.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages)
  install(FILES ../resources/icons/idx-viewer.svg DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/cpack.cmake)
endif()
