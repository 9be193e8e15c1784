#include "formats/hdf5.hpp"

#include <algorithm>

namespace idx::hdf5 {

void fail(const std::string& what) {
  // The first entry upwards is where the failure began, and says the most.
  std::string cause;
  const auto keep_first = [](unsigned /*depth*/, const H5E_error2_t* entry, void* text) -> herr_t {
    auto& kept = *static_cast<std::string*>(text);
    if (kept.empty() && entry->desc != nullptr) kept = entry->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  H5Eclear2(H5E_DEFAULT);
  std::erase(cause, '\n');
  throw Error(ErrorCode::io, cause.empty() ? what : what + " (HDF5: " + cause + ")");
}

Id file_access() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  Id access(H5Pcreate(H5P_FILE_ACCESS), "HDF5 cannot start");
  // Many parallel file systems have no locks.
  H5Pset_file_locking(*access, true, true);
  return access;
}

hid_t native_type(ScalarType type) {
  switch (type) {
    case ScalarType::int8: return H5T_NATIVE_INT8;
    case ScalarType::uint8: return H5T_NATIVE_UINT8;
    case ScalarType::int16: return H5T_NATIVE_INT16;
    case ScalarType::uint16: return H5T_NATIVE_UINT16;
    case ScalarType::int32: return H5T_NATIVE_INT32;
    case ScalarType::uint32: return H5T_NATIVE_UINT32;
    case ScalarType::int64: return H5T_NATIVE_INT64;
    case ScalarType::uint64: return H5T_NATIVE_UINT64;
    case ScalarType::float32: return H5T_NATIVE_FLOAT;
    case ScalarType::float64: break;
  }
  return H5T_NATIVE_DOUBLE;
}

}  // namespace idx::hdf5
