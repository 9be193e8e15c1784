#include "export/extract.hpp"

namespace idx::command {
namespace {

/// Of the indices `first`, `first` + 1 and so on.
std::vector<double> world_positions(const Geometry& geometry, int axis, double first, std::int64_t count) {
  std::vector<double> positions(count);
  for (std::int64_t i = 0; i < count; ++i) positions[i] = geometry.world_position(axis, first + static_cast<double>(i));
  return positions;
}

}  // namespace

Extract extract_of(const Description& description, const ReadRequest& request) {
  result_bytes(description, request);
  return {resolve_field(description, request.field), description.step(request.step), request.samples.count,
          geometry_of(description.geometry, request.samples)};
}

Geometry geometry_of(const Geometry& whole, const Lattice& samples) {
  Index3 stride = samples.stride;
  for (int axis = 0; axis < 3; ++axis) {
    if (samples.count[axis] == 1) stride[axis] = 1;
  }
  const bool cells = whole.centring == Centring::cell && stride == Index3{1, 1, 1};
  Geometry part{.centring = cells ? Centring::cell : Centring::node, .to_world = whole.to_world};
  for (int axis = 0; axis < 3; ++axis) {
    const auto line = [&](std::int64_t i) {
      return whole.position(axis, static_cast<double>(samples.first[axis] + i * stride[axis]) - (cells ? 0.5 : 0));
    };
    part.origin[axis] = line(0);
    part.spacing[axis] = whole.spacing[axis] * static_cast<double>(stride[axis]);
    const std::int64_t lines = whole.coordinates[axis].empty() ? 0 : samples.count[axis] + (cells ? 1 : 0);
    for (std::int64_t i = 0; i < lines; ++i) part.coordinates[axis].push_back(line(i));
  }
  return part;
}

std::vector<double> sample_positions(const Extract& extract, int axis) {
  return world_positions(extract.geometry, axis, 0, extract.count[axis]);
}

std::vector<double> grid_lines(const Extract& extract, int axis) {
  if (extract.geometry.centring == Centring::node) return sample_positions(extract, axis);
  return world_positions(extract.geometry, axis, -0.5, extract.count[axis] + 1);
}

}  // namespace idx::command
