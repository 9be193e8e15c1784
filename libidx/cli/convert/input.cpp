#include "convert/input.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "command/output.hpp"
#include "command/program.hpp"
#include "convert/arrays/array_file.hpp"
#include "convert/arrays/axes.hpp"
#include "convert/arrays/npy.hpp"
#include "convert/arrays/views.hpp"
#include "convert/dataset_file.hpp"
#include "convert/plain_file.hpp"
#include "convert/vtk.hpp"
#ifdef IDX_WITH_HDF5
#include "convert/arrays/hdf5_object.hpp"
#endif

namespace idx::cli {
namespace {

namespace fs = std::filesystem;
using command::UsageError;

/// HDF5 may leave room in front of its signature, as MATLAB's files do.
bool is_hdf5(const std::string& start) {
  for (std::size_t at = 0; at < start.size(); at = std::max<std::size_t>(512, 2 * at)) {
    if (std::string_view(start).substr(at).starts_with("\x89HDF\r\n\x1a\n")) return true;
  }
  return false;
}

/// The netCDF library also reads HDF4, if it was built to.
bool is_classic_netcdf(const std::string& start) {
  return std::ranges::any_of(std::array{"CDF\x01", "CDF\x02", "CDF\x05", "\x0e\x03\x13\x01"},
                             [&](const char* signature) { return start.starts_with(signature); });
}

/// NetCDF-4 and Chombo files are HDF5 files.
Format format_inside_hdf5([[maybe_unused]] const std::string& path) {
#ifdef IDX_WITH_HDF5
  const Hdf5Object file(path);
  if (file.has_attribute("num_levels") && file.has("level_0")) return Format::plot;
#ifdef IDX_WITH_NETCDF
  if (file.has_attribute("_NCProperties") || file.has_attribute("_nc3_strict")) return Format::netcdf;
#endif
  return Format::hdf5;
#else
  return Format::netcdf;
#endif
}

Format recognise(const std::string& path, const Job& job) {
  const bool is_described = job.size && job.sample;
  const auto status = fs::status(path);
  if (!exists(status)) throw Error(ErrorCode::not_found, "there is no file " + path + "; check the name");
  if (!is_described && (is_directory(status) || fs::path(path).filename() == "Header")) return Format::plot;
  if (!is_regular_file(status)) {
    throw Error(ErrorCode::invalid_argument, path + " is not a plain file; name a file of samples");
  }
  if (path.ends_with(".idx")) return Format::idx;
  const std::string start = in_file(path, [&] { return start_of(path, 8192); });
  if (path.ends_with(".npy") || start.starts_with("\x93NUMPY")) return Format::npy;
  if (is_vtk_name(path)) return Format::vtk;
  if (is_described) return Format::raw;
  if (is_hdf5(start)) return in_file(path, [&] { return format_inside_hdf5(path); });
  if (is_classic_netcdf(start)) return Format::netcdf;
  if (std::ranges::count(std::array{".h5", ".hdf5", ".nc", ".nc4"}, fs::path(path).extension().string()) > 0) {
    throw Error(ErrorCode::damaged, path + " does not begin as HDF5 and NetCDF files do; write or copy it again");
  }
  throw UsageError(path + " has no format that idx knows; as raw samples, it needs --dims NX,NY,NZ and --dtype T");
}

std::string shape_text(const Index3& size, const Field& field) {
  return to_string(size) + " " + command::type_text(field);
}

std::unique_ptr<Container> open_raw(const std::string& path, const Job& job) {
  std::string letters = job.axes.empty() ? "zyx" : job.axes.front();
  if (letters.find('c') == std::string::npos) letters += 'c';
  if (!std::ranges::is_permutation(letters, std::string_view("xyzc"))) {
    throw UsageError("for raw input, --axes orders x, y, z and perhaps c, the slowest first");
  }
  ArrayFile file{.path = path, .array = {.type = job.sample->type}, .big_endian = job.big_endian};
  for (const char role : letters) {
    file.array.dimensions.push_back(
        {name_of_role(role), role == 'c' ? job.sample->components : (*job.size)[role - 'x']});
  }
  return open_array_file(file, shape_text(*job.size, *job.sample), "check --dims and --dtype");
}

std::unique_ptr<GridFile> open_as(Format format, const std::string& path, const Job& job) {
  if (format == Format::raw) return open_views(open_raw(path, job), {});
  if (format == Format::npy) return open_views(open_npy(path, job.axes), {});
  if (format == Format::vtk) return open_vtk(path);
  if (format == Format::idx) return open_dataset_file(path, job);
#ifdef IDX_WITH_HDF5
  if (format == Format::hdf5) return open_views(open_hdf5(path), job.axes);
#endif
#ifdef IDX_WITH_NETCDF
  return open_views(open_netcdf(path), job.axes);
#else
  throw Error(ErrorCode::unsupported, "this idx cannot read it; build it with IDX_WITH_HDF5 and IDX_WITH_NETCDF");
#endif
}

}  // namespace

Format format_of(const std::string& path, const Job& job) {
  const Format format = recognise(path, job);
  const auto refuse = [&](const std::string& rule) {
    throw UsageError(rule + ", and " + path + " is of another kind");
  };
  if (format != Format::idx && job.part != DatasetPart{}) {
    refuse("--box, --level, --stride, --missing and --damaged are for IDX input");
  }
  if (format != Format::plot && job.separate_levels) refuse("--separate-levels is for AMReX and Chombo plot files");
  if (format != Format::raw && job.big_endian) refuse("--big-endian is for raw input");
  if ((format == Format::vtk || format == Format::idx) && !job.axes.empty()) {
    refuse("--axes is for raw, .npy, HDF5 and NetCDF input");
  }
  return format;
}

std::unique_ptr<GridFile> open_grid_file(const std::string& path, const Job& job) {
  const Format format = format_of(path, job);
  auto file = in_file(path, [&] { return open_as(format, path, job); });
  for (const Variable& variable : file->variables()) {
    const Field sample{.type = variable.field.type, .components = variable.field.components};
    if (job.size.value_or(variable.size) == variable.size && job.sample.value_or(sample) == sample) continue;
    throw Error(ErrorCode::invalid_argument, path + " holds " + shape_text(variable.size, sample) +
                                                 "; leave out --dims and --dtype, which say otherwise");
  }
  return file;
}

}  // namespace idx::cli
