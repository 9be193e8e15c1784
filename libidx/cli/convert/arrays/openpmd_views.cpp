// openPMD keeps each iteration in /data/NUMBER. A mesh there is an array, or a group with an array for each component.
// A component that is the same everywhere is a group with the attributes `value` and `shape`.

#include <algorithm>
#include <cmath>

#include "command/output.hpp"
#include "convert/arrays/axes.hpp"
#include "convert/arrays/views.hpp"
#include "convert/names.hpp"

namespace idx::cli {
namespace {

constexpr std::string_view base_path = "/data/";

std::string units_text(const std::vector<double>& powers) {
  constexpr std::array symbols{"m", "kg", "s", "A", "K", "mol", "cd"};
  std::string text;
  for (std::size_t i = 0; i < std::min(powers.size(), symbols.size()); ++i) {
    if (powers[i] == 0) continue;
    text.append(text.empty() ? "" : " ").append(symbols.at(i));
    if (powers[i] != 1) text += command::number_text(powers[i]);
  }
  return text;
}

/// A mesh's lists follow its own order of the axes, which may be Fortran's. This gives one in the order of the
/// dimensions. In front of those may stand one that has no entry: the modes of a cylindrical mesh.
template <class T>
std::vector<T> by_dimension(std::vector<T> list, const Attributes& mesh, std::size_t rank, const T& otherwise) {
  if (mesh.text("dataOrder") != "F") std::ranges::reverse(list);
  list.resize(rank, otherwise);
  std::ranges::reverse(list);
  return list;
}

Geometry geometry_of(const Attributes& mesh, const Attributes& component, const std::string& roles) {
  const auto spacing = by_dimension(mesh.numbers("gridSpacing"), mesh, roles.size(), 1.0);
  const auto corner = by_dimension(mesh.numbers("gridGlobalOffset"), mesh, roles.size(), 0.0);
  const auto within = by_dimension(component.numbers("position"), mesh, roles.size(), 0.0);
  const auto unit = by_dimension(mesh.numbers("gridUnitSI"), mesh, roles.size(), mesh.number("gridUnitSI").value_or(1));
  Geometry geometry;
  for (int axis = 0; axis < 3; ++axis) {
    const std::size_t i = roles.find("xyz"[axis]);
    if (i == std::string::npos) continue;
    geometry.origin[axis] = (corner[i] + within[i] * spacing[i]) * unit[i];
    geometry.spacing[axis] = spacing[i] * unit[i];
  }
  return geometry;
}

/// Nothing unless `array` belongs to a mesh.
std::optional<ArrayView> mesh_view(const Container& container, Array array, const std::vector<std::string>& axes) {
  if (!array.path.starts_with(base_path) || array.dimensions.empty()) return std::nullopt;
  const std::string iteration = array.path.substr(0, array.path.find('/', base_path.size()));
  std::string meshes = iteration + "/" + container.attributes_of("").text("meshesPath");
  if (!meshes.ends_with('/')) meshes += '/';
  if (!array.path.starts_with(meshes)) return std::nullopt;
  const std::string name = array.path.substr(meshes.size());
  const Attributes& mesh =
      name.find('/') == std::string::npos ? array.attributes : container.attributes_of(group_of(array.path));
  if (mesh["axisLabels"].texts.empty()) return std::nullopt;

  const auto labels = by_dimension(mesh["axisLabels"].texts, mesh, array.dimensions.size(), name_of_role('c'));
  for (std::size_t i = 0; i < labels.size(); ++i) array.dimensions[i].name = labels[i] == "r" ? "x" : labels[i];
  const Roles roles = roles_of(container, array, axes);
  ArrayView view = view_of(array, roles.letters);
  Variable& variable = view.variable;
  if (!roles.obstacle.empty()) variable.obstacle = roles.obstacle;
  variable.field.name = name;
  variable.field.units = units_text(mesh.numbers("unitDimension"));
  variable.packing.scale = array.attributes.number("unitSI").value_or(1);
  variable.geometry = geometry_of(mesh, array.attributes, roles.letters);
  if (const std::string kind = mesh.text("geometry"); kind != "cartesian") {
    variable.warnings.push_back("has the geometry '" + kind + "', whose axes are stored as if they were Cartesian");
  }
  const Attributes& when = container.attributes_of(iteration);
  Moment moment{.time = when.number("time"), .attributes = {{"iteration", iteration.substr(base_path.size())}}};
  if (moment.time) *moment.time *= when.number("timeUnitSI").value_or(1);
  variable.moments = {moment};
  return view;
}

}  // namespace

bool is_openpmd(const Container& container) { return !container.attributes_of("").text("openPMD").empty(); }

std::vector<ArrayView> openpmd_views(const Container& container, const std::vector<std::string>& axes) {
  std::vector<ArrayView> views;
  for (std::size_t i = 0; i < container.arrays().size(); ++i) {
    if (auto view = mesh_view(container, container.arrays()[i], axes)) views.emplace_back(std::move(*view)).array = i;
  }
  for (const auto& [path, attributes] : container.groups()) {
    const auto value = attributes.number("value");
    Array array{.path = path, .type = ScalarType::float64, .attributes = attributes};
    for (const double length : attributes.numbers("shape")) {
      array.dimensions.push_back({.length = length >= 0 && length < 0x1p58 ? std::llround(length) : 0});
    }
    if (auto view = value ? mesh_view(container, array, axes) : std::nullopt) {
      views.emplace_back(std::move(*view)).constant = *value;
    }
  }
  std::ranges::sort(views, naturally_less,
                    [](const ArrayView& view) -> std::string_view { return view.variable.path; });
  return views;
}

}  // namespace idx::cli
