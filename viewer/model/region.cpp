// The visible region, and its files.

#include <algorithm>
#include <cctype>
#include <sstream>

#include "command/output.hpp"
#include "command/pending_file.hpp"
#include "command/read.hpp"
#include "model/exports.hpp"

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

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char letter : command::printable(text)) {
    const bool special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    escaped += special ? "&#" + std::to_string(letter) + ";" : std::string(1, letter);
  }
  return escaped;
}

std::string vtk_type(ScalarType type) {
  std::string name(to_string(type));
  const std::size_t capitals = name.starts_with('u') ? 2 : 1;
  for (std::size_t i = 0; i < capitals; ++i) name[i] = static_cast<char>(std::toupper(name[i]));
  return name;
}

std::string spaced(std::span<const double> numbers) {
  std::string text;
  for (const double number : numbers) text += (text.empty() ? "" : " ") + command::number_text(number);
  return text;
}

bool is_stretched(const Geometry& geometry) {
  return std::ranges::any_of(geometry.coordinates, [](const std::vector<double>& lines) { return !lines.empty(); });
}

/// The attributes that put an image's points where the samples lie.
std::string placement_of(const Geometry& geometry, const Lattice& samples) {
  Vector3 first{};
  Vector3 spacing{};
  for (int axis = 0; axis < 3; ++axis) {
    first[axis] = geometry.position(axis, static_cast<double>(samples.first[axis]));
    spacing[axis] = geometry.spacing[axis] * static_cast<double>(samples.stride[axis]);
  }
  const std::array<double, 12> map =
      geometry.to_world.value_or(std::array<double, 12>{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0});
  Vector3 origin{};
  std::vector<double> direction;
  for (std::size_t row = 0; row < 3; ++row) {
    const Vector3 turn{map[4 * row], map[4 * row + 1], map[4 * row + 2]};
    origin[row] = dot(turn, first) + map[4 * row + 3];
    direction.insert(direction.end(), turn.begin(), turn.end());
  }
  return "Origin=\"" + spaced(origin) + "\" Spacing=\"" + spaced(spacing) + "\" Direction=\"" + spaced(direction) +
         "\"";
}

/// All that comes before the samples.
std::string vti_head(const Geometry& geometry, const Field& field, const StepEntry& step, const Lattice& samples) {
  std::string extent;
  for (const std::int64_t count : samples.count) extent += (extent.empty() ? "0 " : " 0 ") + std::to_string(count - 1);
  const std::string name = xml_text(field.name);
  std::ostringstream xml;
  xml << "<?xml version=\"1.0\"?>\n"
      << R"(<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64">)" << '\n'
      << "<ImageData WholeExtent=\"" << extent << "\" " << placement_of(geometry, samples) << ">\n";
  if (step.time) {
    xml << R"(<FieldData><DataArray type="Float64" Name="TimeValue" NumberOfTuples="1" format="ascii">)"
        << command::number_text(*step.time) << "</DataArray></FieldData>\n";
  }
  xml << "<Piece Extent=\"" << extent << "\"><PointData Scalars=\"" << name << "\">\n"
      << "<DataArray type=\"" << vtk_type(field.type) << "\" Name=\"" << name << "\" NumberOfComponents=\""
      << field.components << R"(" format="appended" offset="0"/>)" << '\n'
      << "</PointData></Piece>\n</ImageData>\n<AppendedData encoding=\"raw\">\n_";
  const std::uint64_t bytes = samples.volume() * field.sample_bytes();
  return xml.str().append(reinterpret_cast<const char*>(&bytes), sizeof bytes);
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

Question<std::vector<std::string>> export_region(const std::string& field, std::int64_t step, const Lattice& samples,
                                                 const std::string& path) {
  return [=](const Inquiry& inquiry) {
    const Description& description = inquiry.description;
    const bool vti = path.ends_with(".vti");
    if (!vti && !path.ends_with(".npy")) {
      throw Error(ErrorCode::invalid_argument, "cannot write " + path + ": give a name that ends in .vti or .npy");
    }
    const Field resolved = resolve_field(description, field);
    const ReadRequest request{.field = field, .step = step, .samples = samples, .missing = OnMissing::coarser};
    const std::size_t bytes = result_bytes(description, request);
    const bool stretched = is_stretched(description.geometry);
    const std::string head =
        vti ? vti_head(stretched ? Geometry{} : description.geometry, resolved, description.step(step), samples)
            : command::npy_header(resolved, samples.count);
    const std::string tail = vti ? "\n</AppendedData>\n</VTKFile>\n" : "";
    command::PendingFile file(path);
    file.write(0, std::as_bytes(std::span(head)));
    std::vector<std::string> warnings = command::copy_samples(inquiry.source, request, resolved.sample_bytes(),
                                                              piece_bytes, file, head.size(), inquiry.progress);
    file.write(head.size() + bytes, std::as_bytes(std::span(tail)));
    inquiry.progress(1);
    file.publish();
    if (vti && stretched)
      warnings.emplace_back("a .vti file cannot hold a stretched grid, so its positions are indices");
    return warnings;
  };
}

}  // namespace idx::viewer
