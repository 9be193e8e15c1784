# The formats that need no library, which the viewer writes too.
target_sources(idx_command PRIVATE export.cpp extract.cpp framed_file.cpp vtk_file.cpp)

# All formats, for `read`.
add_library(idx_export STATIC formats.cpp schema.cpp)
target_link_libraries(idx_export PUBLIC idx_command PRIVATE idx_formats)
if(IDX_WITH_HDF5)
  # Dimension scales are in the high-level library.
  target_sources(idx_export PRIVATE hdf5_file.cpp)
  target_link_libraries(idx_export PRIVATE hdf5::hdf5_hl)
endif()
if(IDX_WITH_NETCDF)
  target_sources(idx_export PRIVATE netcdf_file.cpp)
endif()
