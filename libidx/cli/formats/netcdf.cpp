#include "formats/netcdf.hpp"

#include <algorithm>
#include <array>

#include "idx/error.hpp"

namespace idx::netcdf {
namespace {

/// In the order of ScalarType.
constexpr std::array<nc_type, 10> types{NC_BYTE, NC_UBYTE, NC_SHORT,  NC_USHORT, NC_INT,
                                        NC_UINT, NC_INT64, NC_UINT64, NC_FLOAT,  NC_DOUBLE};

}  // namespace

void check(int status, const std::string& what) {
  if (status != NC_NOERR) throw Error(ErrorCode::io, what + " (" + nc_strerror(status) + ")");
}

nc_type type_of(ScalarType type) { return types.at(static_cast<std::size_t>(type)); }

std::optional<ScalarType> scalar_type(nc_type type) {
  const auto found = std::ranges::find(types, type);
  if (found == types.end()) return std::nullopt;
  return static_cast<ScalarType>(found - types.begin());
}

}  // namespace idx::netcdf
