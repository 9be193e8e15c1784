# `cpack -G TGZ`, `DEB` or `RPM` in the build folder packs what `cmake --install` installs.

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_VENDOR "The libidx contributors")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR} CACHE STRING "Who maintains the binary packages: NAME <ADDRESS>")
set(CPACK_PACKAGE_DESCRIPTION "libidx writes a simulation's output from MPI ranks straight into the IDX
format, and reads any part of it at any resolution.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_PACKAGE_FILE_NAME ${PROJECT_NAME}-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES /\\.git$ /\\.git/ /\\.[a-z]+_cache/ /__pycache__/ ^${PROJECT_SOURCE_DIR}/build/
  ^${PROJECT_BINARY_DIR}/)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
if(IDX_WITH_MPI)
  # MPI's libraries cannot start even one rank without its programs.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin | mpich")
endif()
if(IDX_BUILD_CLIENT)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS openssh-client)
endif()

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE BSD-3-Clause)
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
# Other packages own these folders.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
  /usr/${CMAKE_INSTALL_LIBDIR}/cmake /usr/${CMAKE_INSTALL_LIBDIR}/pkgconfig /usr/share/applications
  /usr/share/mime /usr/share/mime/packages
  /usr/share/icons /usr/share/icons/hicolor /usr/share/icons/hicolor/scalable /usr/share/icons/hicolor/scalable/apps)

include(CPack)
