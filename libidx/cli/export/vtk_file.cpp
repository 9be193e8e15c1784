// VTK's XML formats, with the arrays appended raw. VTK's own writers hold a whole array in memory, or else cut the grid
// into pieces that repeat their boundaries; and a cluster's build has no VTK.

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>

#include "command/output.hpp"
#include "export/sample_file.hpp"
#include "idx/error.hpp"
#include "idx/space.hpp"

namespace idx::command {
namespace {

/// What an image and a rectilinear grid differ in.
struct GridKind {
  std::string name;
  std::string attributes{};
  std::string field_data{};
  std::string elements{};  ///< In the piece, beside the samples.
  std::string appended{};  ///< Before the samples.
  std::vector<std::string> warnings{};
};

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : printable(text)) {
    const bool special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    result += special ? "&#" + std::to_string(letter) + ";" : std::string(1, letter);
  }
  return result;
}

std::string attribute(const std::string& name, std::string_view value) {
  return " " + name + "=\"" + escaped(value) + "\"";
}

std::string spaced(std::span<const double> numbers) {
  std::string text;
  for (const double number : numbers) text += (text.empty() ? "" : " ") + number_text(number);
  return text;
}

std::string type_name(ScalarType type) {
  std::string name(to_string(type));
  const std::size_t capitals = name.starts_with('u') ? 2 : 1;
  for (std::size_t i = 0; i < capitals; ++i) name[i] = static_cast<char>(std::toupper(name[i]));
  return name;
}

/// What stands before each appended array.
std::string length_prefix(std::uint64_t bytes) { return {reinterpret_cast<const char*>(&bytes), sizeof bytes}; }

std::string inline_array(const std::string& name, std::span<const double> numbers) {
  return "<DataArray type=\"Float64\"" + attribute("Name", name) +
         attribute("NumberOfTuples", std::to_string(numbers.size())) + " format=\"ascii\">" + spaced(numbers) +
         "</DataArray>\n";
}

std::string appended_array(const Field& field, std::size_t offset) {
  const std::string units =
      R"(<InformationKey name="UNITS_LABEL" location="vtkDataArray">)" + escaped(field.units) + "</InformationKey>";
  return "<DataArray" + attribute("type", type_name(field.type)) + attribute("Name", field.name) +
         attribute("NumberOfComponents", std::to_string(field.components)) + attribute("format", "appended") +
         attribute("offset", std::to_string(offset)) + ">" + (field.units.empty() ? "" : units) + "</DataArray>\n";
}

std::string extent_of(const Extract& extract) {
  if (std::ranges::max(extract.count) >= std::numeric_limits<std::int32_t>::max()) {
    throw Error(ErrorCode::unsupported, "VTK takes fewer than 2^31 samples on an axis; choose a smaller box");
  }
  const int fewer = extract.geometry.centring == Centring::cell ? 0 : 1;
  std::string extent;
  for (const std::int64_t count : extract.count) extent += " 0 " + std::to_string(count - fewer);
  return extent.substr(1);
}

Frame frame_of(const Extract& extract, const GridKind& grid) {
  const Field& field = extract.field;
  const std::string extent = extent_of(extract);
  const std::string data = extract.geometry.centring == Centring::cell ? "CellData" : "PointData";
  const std::string time = extract.step.time ? inline_array("TimeValue", {&*extract.step.time, 1}) : "";
  std::string xml = "<?xml version=\"1.0\"?>\n<VTKFile" + attribute("type", grid.name) +
                    " version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">\n";
  xml += "<" + grid.name + attribute("WholeExtent", extent) + grid.attributes + ">\n";
  xml += "<FieldData>\n" + time + grid.field_data + "</FieldData>\n";
  xml += "<Piece" + attribute("Extent", extent) + ">\n";
  xml +=
      "<" + data + attribute("Scalars", field.name) + (field.components == 3 ? attribute("Vectors", field.name) : "");
  xml += ">\n" + appended_array(field, grid.appended.size()) + "</" + data + ">\n" + grid.elements;
  xml += "</Piece>\n</" + grid.name + ">\n<AppendedData encoding=\"raw\">\n_" + grid.appended;
  return {.head = xml + length_prefix(Box{{}, extract.count}.volume() * field.sample_bytes()),
          .tail = "\n</AppendedData>\n</VTKFile>\n",
          .warnings = grid.warnings};
}

double mean_spacing(const Geometry& geometry, int axis) {
  const std::vector<double>& lines = geometry.coordinates[axis];
  if (lines.size() < 2) return geometry.spacing[axis];
  return (lines.back() - lines.front()) / static_cast<double>(lines.size() - 1);
}

}  // namespace

bool is_evenly_spaced(const Geometry& geometry) {
  constexpr double rounding = 1e-9;
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double>& lines = geometry.coordinates[axis];
    const double spacing = mean_spacing(geometry, axis);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (std::abs(lines[0] + static_cast<double>(i) * spacing - lines[i]) > rounding * spacing) return false;
    }
  }
  return true;
}

std::unique_ptr<SampleFile> create_vti(const Extract& extract, PendingFile& file) {
  const Geometry& geometry = extract.geometry;
  if (!is_evenly_spaced(geometry)) {
    throw Error(ErrorCode::invalid_argument,
                "a .vti file cannot hold the positions of a stretched grid; write a .vtr file instead");
  }
  const auto map = geometry.to_world.value_or(std::array<double, 12>{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0});
  Vector3 origin{};
  Vector3 spacing{};
  std::vector<double> direction;
  for (int axis = 0; axis < 3; ++axis) {
    const Vector3 row{map[4 * axis], map[4 * axis + 1], map[4 * axis + 2]};
    origin[axis] = dot(row, geometry.origin) + map[4 * axis + 3];
    spacing[axis] = mean_spacing(geometry, axis);
    direction.insert(direction.end(), row.begin(), row.end());
  }
  const std::string placement = attribute("Origin", spaced(origin)) + attribute("Spacing", spaced(spacing)) +
                                attribute("Direction", spaced(direction));
  return create_framed(extract, file, frame_of(extract, {.name = "ImageData", .attributes = placement}));
}

std::unique_ptr<SampleFile> create_vtr(const Extract& extract, PendingFile& file) {
  GridKind grid{.name = "RectilinearGrid", .elements = "<Coordinates>\n"};
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double> lines = grid_lines(extract, axis);
    const std::size_t bytes = lines.size() * sizeof(double);
    grid.elements += appended_array({.name = {"xyz"[axis]}, .type = ScalarType::float64}, grid.appended.size());
    grid.appended += length_prefix(bytes).append(reinterpret_cast<const char*>(lines.data()), bytes);
  }
  grid.elements += "</Coordinates>\n";
  if (extract.geometry.is_rotated()) {
    grid.field_data = inline_array("to_world", *extract.geometry.to_world);
    grid.warnings.emplace_back(
        "a .vtr file cannot hold a rotated grid, so its positions are in the grid's own frame; its array to_world has "
        "the map");
  }
  return create_framed(extract, file, frame_of(extract, grid));
}

}  // namespace idx::command
