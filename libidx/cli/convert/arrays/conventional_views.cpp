#include <algorithm>
#include <cmath>
#include <set>

#include "convert/arrays/axes.hpp"
#include "convert/arrays/coordinates.hpp"
#include "convert/arrays/packing.hpp"
#include "convert/arrays/views.hpp"
#include "convert/names.hpp"

namespace idx::cli {
namespace {

/// The arrays that any of these attributes name.
std::set<std::size_t> named_by(const Container& container, const std::vector<std::string>& attributes) {
  std::set<std::size_t> named;
  for (const Array& array : container.arrays()) {
    for (const std::string& attribute : attributes) {
      for (const std::string& name : array.attributes.words(attribute)) {
        if (const auto index = container.find(name, group_of(array.path))) named.insert(*index);
      }
    }
  }
  return named;
}

bool is_gridded(const std::string& roles) {
  return std::ranges::count_if(roles, [](char role) { return role >= 'x' && role <= 'z'; }) >= 2;
}

/// The nearest group above `path` that holds one output time, such as /step_0040.
std::optional<std::string> step_group(const Container& container, const std::string& path) {
  static const std::set<std::string> stems{"t",     "time",  "step",     "timestep", "iter", "iteration",
                                           "cycle", "frame", "snapshot", "output",   "dump"};
  for (std::string group = group_of(path); !group.empty(); group = group_of(group)) {
    const std::string name = lower_case(group.substr(group.rfind('/') + 1));
    if (name.find_last_of("0123456789") != name.size() - 1) continue;
    const std::string stem = name.substr(0, name.find_last_not_of("0123456789 _-#=.") + 1);
    if (stems.contains(stem) || (stem.empty() && container.attributes_of(group).number("time"))) return group;
  }
  return std::nullopt;
}

/// Makes each group of one output time a step. Returns the variables' paths without those groups.
std::vector<std::string> gather_step_groups(const Container& container, std::vector<ArrayView>& views) {
  if (std::ranges::any_of(
          views, [&](const ArrayView& view) { return step_group(container, view.variable.path).has_value(); })) {
    std::ranges::stable_sort(views, naturally_less,
                             [](const ArrayView& view) -> std::string_view { return view.variable.path; });
  }
  std::vector<std::string> paths;
  for (ArrayView& view : views) {
    Variable& variable = view.variable;
    const auto group = step_group(container, variable.path);
    paths.push_back(group ? group_of(*group) + variable.path.substr(group->size()) : variable.path);
    if (!group) continue;
    if (variable.moments.empty()) variable.moments.emplace_back();
    for (Moment& moment : variable.moments) moment.attributes["group"] = *group;
  }
  return paths;
}

/// A variable goes by its own name, unless another has it too.
void give_names(const std::vector<std::string>& paths, std::vector<ArrayView>& views) {
  const auto name_in = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };
  std::map<std::string, std::set<std::string>> bearers;
  for (const std::string& path : paths) bearers[name_in(path)].insert(path);
  for (std::size_t i = 0; i < views.size(); ++i) {
    const std::string name = name_in(paths[i]);
    views[i].variable.field.name = bearers[name].size() > 1 ? paths[i].substr(1) : name;
  }
}

/// What the file as a whole says of its time holds only if nothing else gives steps.
void give_moments(Container& container, std::vector<ArrayView>& views) {
  const auto in_step_group = [&](const ArrayView& view) {
    return step_group(container, view.variable.path).has_value();
  };
  const auto has_time = [](const ArrayView& view) { return view.roles.find('t') != std::string::npos; };
  const bool has_groups = std::ranges::any_of(views, in_step_group);
  const bool has_steps = has_groups || std::ranges::any_of(views, has_time);
  std::size_t most_moments = 0;
  for (ArrayView& view : views) {
    Variable& variable = view.variable;
    if (!variable.obstacle.empty()) continue;
    const std::string top = has_steps ? step_group(container, variable.path).value_or(variable.path) : "";
    variable.moments = moments_of(container, container.arrays()[*view.array], view.roles, top);
    most_moments = std::max(most_moments, variable.moments.size());
  }
  // `idx read` notes which step a file is.
  const double step = container.attributes_of("").number("step").value_or(-1);
  if (has_groups || most_moments > 1 || !(step >= 0 && step < 0x1p31) || step != std::floor(step)) return;
  for (ArrayView& view : views) {
    if (most_moments == 0) view.variable.moments.resize(1);
    for (Moment& moment : view.variable.moments) moment.number = static_cast<std::int64_t>(step);
  }
}

}  // namespace

std::vector<ArrayView> conventional_views(Container& container, const std::vector<std::string>& axes) {
  const std::set<std::size_t> bounds = named_by(container, {"bounds", "climatology"});
  const std::set<std::size_t> auxiliaries = named_by(container, {"coordinates", "formula_terms", "cell_measures"});
  std::vector<ArrayView> views;
  for (std::size_t i = 0; i < container.arrays().size(); ++i) {
    const Array& array = container.arrays()[i];
    if (array.dimensions.empty() && !array.obstacle.empty()) views.push_back(view_of(array, ""));
    // The tables of an unstructured mesh have a cf_role.
    if (array.dimensions.size() < 2 || bounds.contains(i) || !array.attributes.text("cf_role").empty()) continue;
    const Roles roles = roles_of(container, array, axes);
    if (roles.obstacle.empty() && !is_gridded(roles.letters)) continue;
    ArrayView& view = views.emplace_back(view_of(array, roles.letters));
    view.array = i;
    Variable& variable = view.variable;
    // Cell bounds that nothing names are common too.
    variable.auxiliary =
        auxiliaries.contains(i) || array.is_alias || array.path.ends_with("_bnds") || array.path.ends_with("_bounds");
    if (!roles.obstacle.empty()) variable.obstacle = roles.obstacle;
    if (!variable.obstacle.empty()) continue;
    std::ranges::copy(roles.warnings, std::back_inserter(variable.warnings));
    describe_values(array, variable);
    describe_space(container, array, roles.letters, variable);
  }
  give_moments(container, views);
  give_names(gather_step_groups(container, views), views);
  return views;
}

}  // namespace idx::cli
