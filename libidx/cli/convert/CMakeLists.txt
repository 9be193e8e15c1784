set(hot_loops plain_file.cpp unpacker.cpp)
set(sources
  amrex.cpp
  arrays/array_file.cpp
  arrays/axes.cpp
  arrays/container.cpp
  arrays/conventional_views.cpp
  arrays/coordinates.cpp
  arrays/npy.cpp
  arrays/openpmd_views.cpp
  arrays/packing.cpp
  arrays/views.cpp
  choice.cpp
  convert.cpp
  dataset_file.cpp
  grid_steps.cpp
  grids.cpp
  input.cpp
  interrupts.cpp
  job.cpp
  loader.cpp
  names.cpp
  pending_dataset.cpp
  piece.cpp
  plot_file.cpp
  plot_steps.cpp
  time_units.cpp
  timeline.cpp
  vtk.cpp
  write_targets.cpp)
if(IDX_WITH_HDF5)
  list(APPEND sources arrays/hdf5_container.cpp arrays/hdf5_object.cpp chombo.cpp)
endif()
if(IDX_WITH_NETCDF)
  list(APPEND sources arrays/netcdf_container.cpp)
endif()
# These take longer to optimize than they ever run.
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O1)

add_library(idx_convert STATIC ${hot_loops} ${sources})
target_link_libraries(idx_convert PUBLIC idx_command PRIVATE idx_formats nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
if(IDX_WITH_HDF5)
  target_link_libraries(idx_convert PRIVATE hdf5::hdf5_hl)
endif()
