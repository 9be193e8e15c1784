# The readers that need VTK. convert/vtk.cpp loads them from libidx/ beside the library.
add_library(idx_vtk MODULE
  calls.cpp
  data_set.cpp
  data_set_readers.cpp
  meta_image.cpp
  nrrd.cpp
  nrrd_header.cpp
  stored.cpp
  volume.cpp)
target_include_directories(idx_vtk PRIVATE ../..)
target_link_libraries(idx_vtk PRIVATE idx::idx PkgConfig::deflate VTK::IOImage VTK::IOLegacy VTK::IOXML VTK::metaio)
set_target_properties(idx_vtk PROPERTIES
  OUTPUT_NAME idx-vtk PREFIX "" SUFFIX .so LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libidx)
set_property(TARGET idx_vtk APPEND PROPERTY INSTALL_RPATH "${IDX_ORIGIN}/..")
add_dependencies(idx-cli idx_vtk)

install(TARGETS idx_vtk LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/libidx)
