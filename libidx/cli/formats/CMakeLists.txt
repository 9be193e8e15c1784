# The libraries of other formats, for importers and exporters alike. Its users see which of them there are.
add_library(idx_formats INTERFACE)

if(IDX_WITH_HDF5)
  add_library(idx_hdf5 STATIC hdf5.cpp)
  target_include_directories(idx_hdf5 PUBLIC ..)
  target_compile_definitions(idx_hdf5 PUBLIC IDX_WITH_HDF5)
  target_link_libraries(idx_hdf5 PUBLIC idx::idx HDF5::HDF5)
  target_link_libraries(idx_formats INTERFACE idx_hdf5)
endif()

if(IDX_WITH_NETCDF)
  add_library(idx_netcdf STATIC netcdf.cpp)
  target_include_directories(idx_netcdf PUBLIC ..)
  target_compile_definitions(idx_netcdf PUBLIC IDX_WITH_NETCDF)
  target_link_libraries(idx_netcdf PUBLIC idx::idx PkgConfig::netcdf)
  target_link_libraries(idx_formats INTERFACE idx_netcdf)
endif()
