// The visible region, and its files.

#include <algorithm>

#include "export/export.hpp"
#include "model/answers/exports.hpp"

namespace idx::viewer {
namespace {

constexpr std::uint64_t piece_bytes = 8 << 20;

using Polygon = std::vector<Vector3>;

/// The four sides of what a camera sees, with their normals pointing inwards.
std::vector<Plane> sides_of(const Camera& camera, const Viewport& viewport) {
  const CameraAxes axes = axes_of(camera);
  const double half = picture_height(camera) / 2;
  const double depth = length(camera.focal_point - camera.position);
  std::vector<Plane> sides;
  for (const auto& [across, reach] : {std::pair(axes.right, half * viewport.aspect()), std::pair(axes.up, half)}) {
    const Vector3 spread = (camera.parallel ? 0 : reach / depth) * axes.forward;
    for (const double sign : {-1, 1})
      sides.push_back({camera.focal_point + sign * reach * across, spread - sign * across});
  }
  return sides;
}

Polygon clipped(const Polygon& polygon, const Plane& side) {
  Polygon inside;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    const Vector3& from = polygon[i];
    const Vector3& to = polygon[(i + 1) % polygon.size()];
    const double a = dot(from - side.point, side.normal);
    const double b = dot(to - side.point, side.normal);
    if (a >= 0) inside.push_back(from);
    if ((a >= 0) != (b >= 0)) inside.push_back(from + a / (a - b) * (to - from));
  }
  return inside;
}

std::vector<Polygon> faces_of(const Bounds& bounds) {
  std::vector<Polygon> faces;
  for (int axis = 0; axis < 3; ++axis) {
    const int u = 1 << (axis + 1) % 3;
    const int v = 1 << (axis + 2) % 3;
    for (const int side : {0, 1 << axis}) {
      Polygon& face = faces.emplace_back();
      for (const int corner : {0, u, u | v, v}) face.push_back(corner_of(bounds, side | corner));
    }
  }
  return faces;
}

}  // namespace

Box visible_box(const Description& description, const State& state, Pane pane, const Viewport& viewport) {
  const Camera camera = camera_of(description, state, pane, viewport);
  const std::optional<Plane> plane = plane_of(description, state, pane);
  const Box limits = plane ? description.box : state.crop.value_or(description.box);
  const Bounds bounds = cell_bounds(description, limits);
  // What is in view is convex, and its corners lie on these polygons, or at the eye.
  std::vector<Polygon> polygons = plane ? std::vector<Polygon>{section_of(bounds, *plane)} : faces_of(bounds);
  for (const Plane& side : sides_of(camera, viewport)) {
    for (Polygon& polygon : polygons) polygon = clipped(polygon, side);
  }
  const std::optional<Index3> eye = sample_at(description, camera.position);
  if (!camera.parallel && eye && limits.contains(*eye)) polygons.push_back({camera.position});

  std::optional<Box> box;
  for (const Polygon& polygon : polygons) {
    for (const Vector3& corner : polygon) {
      const Index3 at = nearest_sample(description, corner);
      const Box cell{at, {at[0] + 1, at[1] + 1, at[2] + 1}};
      box = enclose(box.value_or(cell), cell);
    }
  }
  if (!box) throw Error(ErrorCode::invalid_argument, "no sample is in view; reset the camera");
  return intersect(*box, limits);
}

Lattice samples_within(const Description& description, const std::string& field, const Box& box,
                       std::uint64_t most_bytes) {
  const std::uint64_t most_samples = most_bytes / resolve_field(description, field).sample_bytes();
  Lattice samples = lattice_in(box);
  for (int level = description.bits.finest_level(); level >= 0 && std::cmp_greater(samples.volume(), most_samples);
       --level) {
    Index3 stride = description.bits.stride(level);
    // A slice keeps its plane, and no axis loses its last sample.
    for (int axis = 0; axis < 3; ++axis) {
      if (samples.count[axis] == 1) stride[axis] = samples.stride[axis];
    }
    samples = lattice_in(box, stride);
  }
  return samples;
}

std::string vtk_extension(const Geometry& geometry) { return command::is_evenly_spaced(geometry) ? "vti" : "vtr"; }

Question<std::vector<std::string>> export_region(const std::string& field, std::int64_t step, const Lattice& samples,
                                                 const std::string& path) {
  return [=](const Inquiry& inquiry) {
    const std::vector<command::ExportFormat> formats{
        {".vti", command::create_vti}, {".vtr", command::create_vtr}, {".npy", command::create_npy}};
    const ReadRequest request{.field = field, .step = step, .samples = samples, .missing = OnMissing::coarser};
    return command::export_samples(inquiry.source, inquiry.description,
                                   {request, path, command::format_of(path, formats), piece_bytes, inquiry.progress});
  };
}

}  // namespace idx::viewer
