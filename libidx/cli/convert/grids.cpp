#include "convert/grids.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "command/output.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

bool falls(const Geometry& geometry, int axis) {
  const std::vector<double>& lines = geometry.coordinates[axis];
  return lines.size() > 1 ? lines.back() < lines.front() : geometry.spacing[axis] < 0;
}

/// The same places, counted from the other end.
void reverse_axis(Geometry& geometry, int axis, std::int64_t samples) {
  std::vector<double>& lines = geometry.coordinates[axis];
  std::ranges::reverse(lines);
  const auto last_line = static_cast<double>(samples - (geometry.centring == Centring::cell ? 0 : 1));
  geometry.origin[axis] = lines.empty() ? geometry.origin[axis] + last_line * geometry.spacing[axis] : lines.front();
}

/// The same places in the world, in a frame whose axis points the other way.
void mirror_axis(Geometry& geometry, int axis) {
  for (double& line : geometry.coordinates[axis]) line = -line;
  geometry.origin[axis] = 0 - geometry.origin[axis];
  if (!geometry.to_world) geometry.to_world = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
  for (int row = 0; row < 3; ++row) (*geometry.to_world)[4 * row + axis] = 0 - (*geometry.to_world)[4 * row + axis];
}

Geometry rising(Geometry geometry, const Index3& size, const Job& job) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!falls(geometry, axis)) continue;
    if (job.keep_order) {
      mirror_axis(geometry, axis);
    } else {
      reverse_axis(geometry, axis, size[axis]);
    }
    geometry.spacing[axis] = std::abs(geometry.spacing[axis]);
  }
  return geometry;
}

/// What says nothing of its place lies on any grid of its size.
bool same_grid(const Grid& a, const Grid& b) {
  if (a.size != b.size) return false;
  if (a.geometry && b.geometry) return a.geometry == b.geometry;
  return a.axes.empty() || b.axes.empty() || a.axes == b.axes;
}

}  // namespace

Flips flips_for(const Geometry& geometry, const Job& job) {
  return job.keep_order ? Flips{} : Flips{falls(geometry, 0), falls(geometry, 1), falls(geometry, 2)};
}

Geometry overridden(Geometry geometry, const Job& job) {
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double>& lines = geometry.coordinates[axis];
    const double start = lines.empty() ? geometry.origin[axis] : lines.front();
    if (job.origin || job.spacing) geometry.origin[axis] = job.origin ? (*job.origin)[axis] : start;
    if (job.spacing) lines.clear();
    if (!job.origin) continue;
    for (double& line : lines) line = line - start + geometry.origin[axis];
  }
  geometry.spacing = job.spacing.value_or(geometry.spacing);
  return geometry;
}

void Grids::check_same(const Known& known, const std::string& place, const Grid& grid, const Field& field) const {
  const Grid& first = grids_[known.grid];
  const auto refuse = [&](const std::string& here, const std::string& there, const std::string& rule) {
    throw Error(ErrorCode::invalid_argument, place + " " + here + ", but " + known.place + " " + there + "; " + rule);
  };
  const auto contents = [](const Grid& its, const Field& type) {
    return "holds " + to_string(its.size) + " " + command::type_text(type);
  };
  if (grid.size != first.size) {
    refuse(contents(grid, field), contents(first, known.field),
           "a field's steps need the same size, so choose with --field");
  }
  if (field.type != known.field.type || field.components != known.field.components) {
    refuse(contents(grid, field), contents(first, known.field),
           "a field's steps need the same type, or give each input its own --field");
  }
  if (field.units != known.field.units) {
    refuse("is in '" + field.units + "'", "in '" + known.field.units + "'", "if they mean the same, give --units");
  }
  if (grid.geometry && first.geometry && grid.geometry != first.geometry) {
    refuse("lies in one place", "in another", "convert them apart, or give both one --origin and --spacing");
  }
}

void Grids::add(const std::string& path, const Variable& variable, const Field& field) {
  const std::string place =
      variable.field.name.empty() ? path : "'" + (variable.path.empty() ? field.name : variable.path) + "' of " + path;
  Grid grid{.size = variable.size, .axes = variable.axes, .axis_units = job_.spacing ? "" : variable.axis_units};
  if (variable.geometry) {
    grid.geometry = overridden(rising(*variable.geometry, variable.size, job_), job_);
    grid.flips = flips_for(*variable.geometry, job_);
    try {
      grid.geometry->check(grid.size);
    } catch (const Error& error) {
      throw Error(error.code(), place + ": " + error.what() + "; give --origin and --spacing");
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (!grid.flips[axis]) continue;
    remarks_.add(field.name, std::string("was turned round along ") + "xyz"[axis] +
                                 ", whose coordinates fall; --keep-order keeps the file's indices");
  }
  if (const auto known = known_.find(field.name); known != known_.end())
    return check_same(known->second, place, grid, field);

  const auto index = static_cast<std::size_t>(
      std::ranges::find_if(grids_, [&](const Grid& other) { return same_grid(grid, other); }) - grids_.begin());
  if (index == grids_.size()) grids_.push_back(grid);
  Grid& home = grids_[index];
  if (!home.geometry) std::tie(home.geometry, home.flips) = std::tie(grid.geometry, grid.flips);
  if (home.axis_units.empty()) home.axis_units = grid.axis_units;
  home.fields.push_back(field);
  known_.emplace(field.name, Known{index, field, place});
}

std::vector<Grid> Grids::finish() {
  const auto weight = [&](const Grid& grid) {
    const bool is_asked_first =
        !job_.fields.empty() && std::ranges::count(grid.fields, job_.fields.front(), &Field::name) > 0;
    const auto samples = static_cast<double>(Box{{}, grid.size}.volume()) * static_cast<double>(grid.fields.size());
    return std::tuple(is_asked_first, 3 - std::ranges::count(grid.size, 1), samples);
  };
  std::ranges::stable_sort(grids_, std::greater{}, weight);
  return std::move(grids_);
}

}  // namespace idx::cli
