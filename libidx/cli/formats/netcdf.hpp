#pragma once

// What readers and writers of NetCDF files share.

#include <netcdf.h>

#include <optional>
#include <string>

#include "idx/field.hpp"

namespace idx::netcdf {

/// Throws `what` and the library's cause, unless `status` tells of success.
void check(int status, const std::string& what);

nc_type type_of(ScalarType type);
/// Nothing for text and for types that a file defines.
std::optional<ScalarType> scalar_type(nc_type type);

}  // namespace idx::netcdf
