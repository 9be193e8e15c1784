#pragma once

// Telling the files that `idx convert` reads apart, and opening them.

#include <cstdint>
#include <memory>
#include <string>

#include "convert/grid_file.hpp"
#include "convert/job.hpp"
#include "idx/error.hpp"

namespace idx::cli {

enum class Format : std::uint8_t { raw, npy, hdf5, netcdf, vtk, idx, plot };

/// By its first bytes where a format has a signature, and otherwise by its name. With --dims and --dtype, a file whose
/// name tells nothing is raw. Throws if the file is absent or of no known format, or if a flag is for another format.
Format format_of(const std::string& path, const Job& job);

/// For any format but Format::plot. Checks all that can be checked without reading the samples.
std::unique_ptr<GridFile> open_grid_file(const std::string& path, const Job& job);

/// Returns what `work` does. Its errors name the file.
auto in_file(const std::string& path, const auto& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::cancelled || std::string_view(error.what()).starts_with(path)) throw;
    throw error.in(path);
  }
}

}  // namespace idx::cli
