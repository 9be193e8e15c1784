if(IDX_WITH_VTK)
  idx_add_pytest(vtk_inputs)
  idx_add_pytest(volume_inputs)
endif()
# Their datasets are made from VTK's files, and some come from a server.
if(IDX_WITH_VTK AND IDX_WITH_HDF5 AND IDX_WITH_NETCDF AND IDX_BUILD_SERVER)
  idx_add_pytest(exports)
endif()
