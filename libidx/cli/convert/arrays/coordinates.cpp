#include "convert/arrays/coordinates.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "convert/arrays/axes.hpp"
#include "convert/arrays/packing.hpp"
#include "convert/names.hpp"

namespace idx::cli {
namespace {

/// Along one axis. Empty where the file gives none.
struct Positions {
  std::vector<double> samples{};
  std::vector<double> lines{};  ///< Of cells that touch, and have the samples at their centres.
  double rounding = 0;          ///< How far storing them may have moved them.
  bool points_down = false;
  std::string units{};
};

/// A list without a named dimension may also hold the sides of cells, which are one more.
bool lies_along(const Array& list, const Dimension& dimension, char role) {
  if (list.dimensions.size() != 1) return false;
  const Dimension& its = list.dimensions.front();
  if (its.name.empty() && role != 't' && its.length == dimension.length + 1) return true;
  return its.length == dimension.length && (its.name.empty() || its.name == dimension.name);
}

/// A dimension's own coordinates, unless they only count, and a list that the array names has the role.
std::optional<std::size_t> coordinates_for(const Container& container, const Array& array, const Dimension& dimension,
                                           char role) {
  const std::vector<Array>& arrays = container.arrays();
  std::optional<std::size_t> own = dimension.coordinates;
  if (own && arrays[*own].count() != static_cast<double>(dimension.length)) own.reset();
  const std::string units = own ? arrays[*own].attributes.text("units") : "";
  const bool has_no_units = units.empty() || units == "1";
  const bool only_counts = !own || (has_no_units && (role == 't' || arrays[*own].type < ScalarType::float32));
  if (!only_counts) return own;
  std::vector<std::size_t> lists = auxiliary_coordinates(container, array);
  if (const auto beside = list_beside(container, array, role); beside && !own) lists.push_back(*beside);
  // WRF names its list of times on some variables only.
  for (std::size_t i = 0; role == 't' && !own && !dimension.name.empty() && i < arrays.size(); ++i) {
    if (arrays[i].dimensions.size() == 1 && arrays[i].dimensions.front().name == dimension.name) lists.push_back(i);
  }
  const auto found = std::ranges::find_if(lists, [&](std::size_t list) {
    return lies_along(arrays[list], dimension, role) && role_of_coordinates(arrays[list]) == role;
  });
  return found == lists.end() ? own : *found;
}

bool is_monotonic(const std::vector<double>& values) {
  const auto never = [&](auto wrong) { return std::ranges::adjacent_find(values, wrong) == values.end(); };
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); }) &&
         (never(std::greater_equal{}) || never(std::less_equal{}));
}

/// For longitudes that pass the date line, or Greenwich.
void unwrap(std::vector<double>& degrees) {
  for (std::size_t i = 1; i < degrees.size(); ++i) degrees[i] -= 360 * std::round((degrees[i] - degrees[i - 1]) / 360);
}

std::vector<double> lines_around(const Positions& positions, const std::vector<double>& bounds) {
  const std::vector<double>& samples = positions.samples;
  if (bounds.size() != 2 * samples.size()) return {};
  const bool falls = samples.back() < samples.front();
  std::vector<double> lines;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto [low, high] = std::minmax(bounds[2 * i], bounds[2 * i + 1]);
    if (i == 0) lines.push_back(falls ? high : low);
    const bool touches = std::abs(lines.back() - (falls ? high : low)) <= positions.rounding;
    if (!touches || !(std::abs((low + high) / 2 - samples[i]) <= positions.rounding)) return {};
    lines.push_back(falls ? low : high);
  }
  return is_monotonic(lines) ? lines : std::vector<double>{};
}

Positions positions_from(Container& container, std::size_t list, std::int64_t length, char role, Variable& variable) {
  const Array& array = container.arrays()[list];
  const std::string units = lower_case(array.attributes.text("units"));
  Positions positions{unpacked_numbers(container, list)};
  if (!is_monotonic(positions.samples) && role == 'x' && units.starts_with("degree")) unwrap(positions.samples);
  if (!is_monotonic(positions.samples)) {
    variable.warnings.push_back("has coordinates '" + array.name() + "' that neither rise nor fall throughout, so " +
                                role + " counts samples");
    return {};
  }
  const double epsilon = array.type == ScalarType::float32 ? std::numeric_limits<float>::epsilon()
                                                           : 16 * std::numeric_limits<double>::epsilon();
  positions.rounding = epsilon * std::max(std::abs(positions.samples.front()), std::abs(positions.samples.back()));
  positions.units = array.attributes.text("units");
  if (std::ssize(positions.samples) > length) {
    positions.lines = positions.samples;
    positions.samples.pop_back();
    for (std::int64_t i = 0; i < length; ++i) positions.samples[i] = (positions.lines[i] + positions.lines[i + 1]) / 2;
  } else if (const auto bounds = container.find(array.attributes.text("bounds"), group_of(array.path))) {
    positions.lines = lines_around(positions, unpacked_numbers(container, *bounds));
  }
  const std::string positive = lower_case(array.attributes.text("positive"));
  const bool is_pressure = units.ends_with("pa") || units.find("bar") != std::string::npos;
  positions.points_down = role == 'z' && (positive.empty() ? is_pressure : positive == "down");
  return positions;
}

std::optional<double> metres_in(const std::string& units) {
  static const std::map<std::string, double> lengths{
      {"m", 1},     {"meter", 1},          {"meters", 1},       {"metre", 1},       {"metres", 1},
      {"km", 1e3},  {"kilometer", 1e3},    {"kilometers", 1e3}, {"kilometre", 1e3}, {"kilometres", 1e3},
      {"cm", 1e-2}, {"centimeters", 1e-2}, {"mm", 1e-3},        {"um", 1e-6},       {"nm", 1e-9}};
  const auto found = lengths.find(units);
  return found == lengths.end() ? std::nullopt : std::optional(found->second);
}

/// A geometry has one unit of length: that of the first axis that has any.
void unify_lengths(std::array<Positions, 3>& axes, Variable& variable) {
  std::string common;
  for (int axis = 0; axis < 3; ++axis) {
    Positions& one = axes[axis];
    if (!metres_in(one.units)) continue;
    if (common.empty()) common = one.units;
    const double factor = *metres_in(one.units) / *metres_in(common);
    if (factor == 1) continue;
    for (double& position : one.samples) position *= factor;
    for (double& position : one.lines) position *= factor;
    one.rounding *= factor;
    variable.warnings.push_back(std::string("has its ")
                                    .append(1, "xyz"[axis])
                                    .append(" coordinates put from ")
                                    .append(one.units)
                                    .append(" into ")
                                    .append(common)
                                    .append("; --spacing can say otherwise"));
    one.units = common;
  }
  if (std::ranges::all_of(axes, &std::string::empty, &Positions::units)) return;
  variable.axis_units = axes[0].units + "," + axes[1].units + "," + axes[2].units;
}

void set_axis(Geometry& geometry, int axis, const std::vector<double>& lines, double rounding) {
  geometry.origin[axis] = lines.front();
  if (lines.size() < 2) return;
  const double spacing = geometry.spacing[axis] =
      (lines.back() - lines.front()) / static_cast<double>(lines.size() - 1);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const double departure = std::abs(lines[i] - (lines.front() + static_cast<double>(i) * spacing));
    if (departure <= std::min(rounding, std::abs(spacing) / 16)) continue;
    geometry.coordinates[axis] = lines;
    return;
  }
}

Geometry geometry_from(const std::array<Positions, 3>& axes, Geometry geometry) {
  const auto is_bounded = [](const Positions& one) { return one.samples.empty() || !one.lines.empty(); };
  const bool of_cells = std::ranges::all_of(axes, is_bounded);
  if (of_cells) geometry.centring = Centring::cell;
  for (int axis = 0; axis < 3; ++axis) {
    const Positions& one = axes[axis];
    if (!one.samples.empty()) set_axis(geometry, axis, of_cells ? one.lines : one.samples, one.rounding);
    if (one.samples.empty() && of_cells) geometry.origin[axis] -= geometry.spacing[axis] / 2;
  }
  if (axes[2].points_down && !geometry.to_world) geometry.to_world = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0};
  return geometry;
}

/// The numbers of an attribute of the array, or else of the nearest group up to `top` that has it. Case is ignored.
std::vector<double> inherited(const Container& container, const Array& array, const std::string& name,
                              const std::string& top = {}) {
  const Attributes* attributes = &array.attributes;
  for (std::string path = array.path;; path = group_of(path), attributes = &container.attributes_of(path)) {
    for (const auto& [key, attribute] : attributes->by_name) {
      if (lower_case(key) == name) return attribute.numbers;
    }
    if (path.size() <= top.size()) return {};
  }
}

/// What the attributes that are customary in HDF5 files say.
std::optional<Geometry> geometry_of_attributes(const Container& container, const Array& array, Variable& variable) {
  Geometry geometry;
  const auto take = [&](const std::string& name, Vector3& target) {
    const std::vector<double> numbers = inherited(container, array, name);
    if (numbers.size() != 2 && numbers.size() != 3) return;
    std::ranges::copy(numbers, target.begin());
    if (std::ranges::min(numbers) == std::ranges::max(numbers)) return;
    variable.warnings.push_back("has its attribute '" + name + "' read as x, y, z; --" + name + " can say otherwise");
  };
  take("origin", geometry.origin);
  take("spacing", geometry.spacing);
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double> step = inherited(container, array, std::string("d") + "xyz"[axis]);
    if (step.size() == 1 && step.front() > 0) geometry.spacing[axis] = step.front();
  }
  // That of Fiji and ilastik.
  if (const auto size = inherited(container, array, "element_size_um"); size.size() == 3) {
    std::ranges::reverse_copy(size, geometry.spacing.begin());
  }
  // That of `idx read`.
  if (const auto map = inherited(container, array, "to_world"); map.size() == 12) {
    std::ranges::copy(map, geometry.to_world.emplace().begin());
  }
  return geometry == Geometry{} ? std::nullopt : std::optional(geometry);
}

/// Coordinates with several dimensions cannot be a geometry.
void warn_of_curves(const Container& container, const Array& array, Variable& variable) {
  std::vector<std::string> curved;
  for (const std::size_t index : auxiliary_coordinates(container, array)) {
    if (container.arrays()[index].dimensions.size() > 1) curved.push_back(container.arrays()[index].name());
  }
  if (curved.empty()) return;
  variable.warnings.push_back("lies on a curved grid, which is stored as if it were straight; --field takes " +
                              names_text(curved) + " along");
}

Moment moment_at(double time, const Attributes& attributes) {
  if (!std::isfinite(time)) return {};
  Moment moment{time};
  if (!attributes.text("units").empty()) moment.attributes["time_units"] = attributes.text("units");
  if (!attributes.text("calendar").empty()) moment.attributes["calendar"] = attributes.text("calendar");
  return moment;
}

std::vector<Moment> single_moment(Container& container, const Array& array, const std::string& top) {
  const std::vector<Array>& arrays = container.arrays();
  std::vector<std::size_t> lists = auxiliary_coordinates(container, array);
  std::erase_if(lists, [&](std::size_t list) {
    return arrays[list].name() != "time" && arrays[list].attributes.text("standard_name") != "time";
  });
  if (const auto beside = container.find("time", group_of(array.path))) {
    if (arrays[*beside].path.starts_with(top + "/")) lists.push_back(*beside);
  }
  if (!lists.empty()) {
    if (arrays[lists.front()].count() != 1) return {};
    return {moment_at(unpacked_numbers(container, lists.front()).front(), arrays[lists.front()].attributes)};
  }
  const std::vector<double> time = inherited(container, array, "time", top);
  return time.size() == 1 ? std::vector{moment_at(time.front(), {})} : std::vector<Moment>{};
}

}  // namespace

std::vector<std::size_t> auxiliary_coordinates(const Container& container, const Array& array) {
  std::vector<std::size_t> found;
  for (const std::string& name : array.attributes.words("coordinates")) {
    if (const auto index = container.find(name, group_of(array.path))) found.push_back(*index);
  }
  return found;
}

void describe_space(Container& container, const Array& array, const std::string& roles, Variable& variable) {
  std::array<Positions, 3> axes;
  for (int axis = 0; axis < 3; ++axis) {
    const char role = "xyz"[axis];
    if (roles.find(role) == std::string::npos) continue;
    const Dimension& dimension = array.dimensions[roles.find(role)];
    if (!dimension.name.empty() && !array.path.empty())
      variable.axes += (variable.axes.empty() ? "" : ", ") + dimension.name;
    const auto list = coordinates_for(container, array, dimension, role);
    if (!list && dimension.name.empty() && list_beside(container, array, role)) {
      variable.warnings.push_back(std::string("does not fit the list '") + role +
                                  "', so that axis counts samples; --axes can say which it is");
    }
    if (!list) continue;
    axes[axis] = positions_from(container, *list, dimension.length, role, variable);
    if (list == dimension.coordinates) continue;
    variable.warnings.push_back(std::string("has its ") + role + " coordinates from '" +
                                container.arrays()[*list].name() + "'; --axes or --spacing can say otherwise");
  }
  unify_lengths(axes, variable);
  if (axes[0].samples.empty() || axes[1].samples.empty()) warn_of_curves(container, array, variable);
  variable.geometry = geometry_of_attributes(container, array, variable);
  if (std::ranges::all_of(axes, [](const Positions& one) { return one.samples.empty(); })) return;
  variable.geometry = geometry_from(axes, variable.geometry.value_or(Geometry{}));
}

std::vector<Moment> moments_of(Container& container, const Array& array, const std::string& roles,
                               const std::string& top) {
  if (roles.find('t') == std::string::npos) return single_moment(container, array, top);
  const Dimension& dimension = array.dimensions[roles.find('t')];
  std::vector<Moment> moments(dimension.length);
  if (const auto list = coordinates_for(container, array, dimension, 't')) {
    std::ranges::transform(unpacked_numbers(container, *list), moments.begin(),
                           [&](double time) { return moment_at(time, container.arrays()[*list].attributes); });
  }
  return moments;
}

}  // namespace idx::cli
