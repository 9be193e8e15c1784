#include "export/sample_file.hpp"

namespace idx::command {

std::vector<ExportFormat> export_formats() {
  std::vector<ExportFormat> formats{
      {".raw", create_raw}, {".npy", create_npy}, {".vti", create_vti}, {".vtr", create_vtr}};
#ifdef IDX_WITH_HDF5
  formats.push_back({".h5", create_hdf5});
#endif
#ifdef IDX_WITH_NETCDF
  formats.push_back({".nc", create_netcdf});
#endif
  return formats;
}

}  // namespace idx::command
