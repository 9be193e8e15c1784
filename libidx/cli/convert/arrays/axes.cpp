#include "convert/arrays/axes.hpp"

#include <algorithm>
#include <array>

#include "convert/names.hpp"

namespace idx::cli {
namespace {

/// Words between spaces. The names come from the CF conventions, and from WRF, ROMS, NEMO, MITgcm and MOM.
struct Spellings {
  char role;
  std::string_view words;
};

constexpr std::array<Spellings, 5> names{
    {{'x', " x nx xc xg xh xq xt xu lon nlon longitude rlon easting west_east xi grid_longitude projection_x "},
     {'y', " y ny yc yg yh yq yt yu lat nlat latitude rlat northing south_north eta grid_latitude projection_y "},
     {'z',
      " z nz zc zl zt zw lev nlev ilev plev level levels layer depth height alt altitude bottom_top s_rho s_w "
      "pressure air_pressure model_level atmosphere ocean_s ocean_sigma "},
     {'t', " t nt time times xtime valid_time ocean_time step steps timestep frame record month "},
     {'c', " component components "}}};

constexpr std::array<Spellings, 3> units{{{'x', " degrees_east degree_east degrees_e degree_e degreese degreee "},
                                          {'y', " degrees_north degree_north degrees_n degree_n degreesn degreen "},
                                          {'z', " pa hpa mb mbar millibar millibars dbar decibar "}}};

char role_in(std::span<const Spellings> table, const std::string& word) {
  const std::string wanted = " " + lower_case(word) + " ";
  const auto found = std::ranges::find_if(
      table, [&](const Spellings& one) { return one.words.find(wanted) != std::string_view::npos; });
  return found == table.end() ? no_role : found->role;
}

bool has(const std::string& letters, char role) { return letters.find(role) != std::string::npos; }

std::string stated_roles(const Container& container, const Array& array) {
  std::string letters(array.dimensions.size(), no_role);
  // Where two dimensions claim one role, as a forecast's start and its lead time do, a long one has it.
  for (const bool is_long : {true, false}) {
    for (std::size_t i = letters.size(); i-- > 0;) {
      const Dimension& dimension = array.dimensions[i];
      if ((dimension.length != 1) != is_long) continue;
      char role = dimension.coordinates ? role_of_coordinates(container.arrays()[*dimension.coordinates]) : no_role;
      if (role == no_role) role = role_of_name(dimension.name);
      if (!has(letters, role) || (role == 'c' && letters[i + 1] == 'c')) letters[i] = role;
    }
  }
  return letters;
}

/// How many more entries the list beside an array has than a dimension: 1 for the sides of cells.
std::optional<std::int64_t> surplus(const Container& container, const Array& array, const Dimension& dimension,
                                    char role) {
  const auto list = list_beside(container, array, role);
  return list ? std::optional(container.arrays()[*list].dimensions.front().length - dimension.length) : std::nullopt;
}

/// The orders that the lists beside an array allow, the usual ones first. Lists of nodes fit best, then of cells'
/// sides.
std::vector<std::string> orders_of_lists(const Container& container, const Array& array) {
  std::vector<std::string> orders;
  for (const std::pair<int, int>& allowed : {std::pair{0, 0}, std::pair{1, 1}, std::pair{0, 1}}) {
    const auto fits = [&](const Dimension& dimension, char role) {
      if (role == 'c') return true;
      const std::int64_t more = surplus(container, array, dimension, role).value_or(-1);
      return role == 't' ? more == 0 : more >= allowed.first && more <= allowed.second;
    };
    for (const std::string_view letters :
         {"yx", "xy", "zyx", "xyz", "tyx", "txy", "tzyx", "txyz", "xyzt", "zyxc", "xyzc"}) {
      if (std::ranges::equal(array.dimensions, letters, fits)) orders.emplace_back(letters);
    }
    if (!orders.empty()) break;
  }
  return orders;
}

/// For an array whose dimensions say nothing of themselves.
void follow_lists(const Container& container, const Array& array, Roles& roles) {
  const std::vector<std::string> orders = orders_of_lists(container, array);
  if (!orders.empty()) roles.letters = orders.front();
  if (orders.size() > 1)
    roles.warnings.push_back("was taken as " + orders[0] + "; --axes " + orders[1] + " says otherwise");
  const Dimension& slowest = array.dimensions.front();
  if (orders.empty() && array.dimensions.size() == 3 && slowest.length > 1 &&
      surplus(container, array, slowest, 't') == 0) {
    roles.warnings.emplace_back("was taken as zyx, though the list of times fits it; --axes tyx says otherwise");
  }
}

/// Whether the file has an array with all but the last of these dimensions, which are then a grid.
bool extends_another(const Container& container, const Array& array) {
  const std::span all(array.dimensions);
  return std::ranges::any_of(container.arrays(), [&](const Array& other) {
    const auto same = [&](std::span<const Dimension> some) {
      return std::ranges::equal(other.dimensions, some, {}, &Dimension::length, &Dimension::length);
    };
    return same(all.first(all.size() - 1)) && !same(all.subspan(1));
  });
}

/// Three dimensions may also be a plane with colours or vectors.
bool looks_like_picture(const Array& array) {
  const std::vector<Dimension>& all = array.dimensions;
  return all[2].length > 1 && all[2].length <= 4 && std::min(all[0].length, all[1].length) >= 16;
}

std::string obstacle_for(const Array& array, const std::string& letters) {
  std::string shape;
  for (const Dimension& dimension : array.dimensions) {
    shape.append(shape.empty() ? "(" : ", ").append(dimension.name.empty() ? "" : dimension.name + " ");
    shape += std::to_string(dimension.length);
  }
  std::string example = letters;
  const auto open = std::ranges::count(letters, no_role);
  if (open == 1) std::ranges::replace(example, no_role, has(letters, 't') ? 'c' : 't');
  if (open > 1)
    example = letters.size() == 4 ? "tzyx or --axes zyxc"
                                  : "tzyx" + std::string(std::max<std::size_t>(4, letters.size()) - 4, 'c');
  return "has the dimensions " + shape + "); say which is x, y, z, time and component, such as with --axes " + example;
}

}  // namespace

std::string name_of_role(char role) { return role == 'c' ? "component" : std::string(1, role); }

char role_of_name(const std::string& name) {
  // Staggered and numbered dimensions have endings, as in west_east_stag, xi_u and time1.
  for (std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);; stem.resize(stem.rfind('_'))) {
    const char role = role_in(names, stem);
    // Some codes call their axes x1, x2 and x3.
    const bool is_numbered_letter = stem.size() == 1 && name.size() == 2;
    if (role != no_role || !has(stem, '_')) return is_numbered_letter ? no_role : role;
  }
}

char role_of_coordinates(const Array& coordinates) {
  const Attributes& attributes = coordinates.attributes;
  for (const char* name : {"axis", "cartesian_axis"}) {
    const std::string axis = lower_case(attributes.text(name));
    if (axis.size() == 1 && has("xyzt", axis.front())) return axis.front();
  }
  if (attributes.text("units").find(" since ") != std::string::npos) return 't';
  if (!attributes.text("positive").empty()) return 'z';
  for (const char role : {role_in(units, attributes.text("units")), role_of_name(attributes.text("standard_name"))}) {
    if (role != no_role) return role;
  }
  return role_of_name(coordinates.name());
}

std::optional<std::size_t> list_beside(const Container& container, const Array& array, char role) {
  const std::string letter(1, role);
  const std::string capital(1, static_cast<char>(role - 'a' + 'A'));
  for (const std::string& name : {letter, role == 't' ? "time" : capital}) {
    const auto list = container.find(name, group_of(array.path));
    if (list && container.arrays()[*list].dimensions.size() == 1) return list;
  }
  return std::nullopt;
}

Roles roles_of(const Container& container, const Array& array, const std::vector<std::string>& axes) {
  const std::vector<Dimension>& dimensions = array.dimensions;
  if (const auto given = std::ranges::find(axes, dimensions.size(), &std::string::size); given != axes.end()) {
    return {*given};
  }
  Roles roles{stated_roles(container, array)};
  std::string& letters = roles.letters;
  if (letters == std::string(letters.size(), no_role)) follow_lists(container, array, roles);
  const bool any_stated = letters.find_first_of("xyz") != std::string::npos;
  const auto assume = [&](std::size_t i, char role, const std::string& meaning) {
    letters[i] = role;
    const std::string& name = dimensions[i].name;
    roles.warnings.push_back("has its dimension " + (name.empty() ? std::to_string(i) : "'" + name + "'") +
                             " taken for " + meaning + "; --axes can say otherwise");
  };
  if (dimensions.front().is_record && letters.front() == no_role && !has(letters, 't')) assume(0, 't', "time");
  if (letters == std::string(4, no_role) && extends_another(container, array)) assume(3, 'c', "components");

  // Among three dimensions without names, one of length 1 still says how the plane lies.
  const bool takes_all = letters == std::string(3, no_role) && dimensions.front().name.empty();
  const std::string stated = letters;
  std::string free = "xyz";
  std::erase_if(free, [&](char role) { return has(stated, role); });
  for (std::size_t i = letters.size(); i-- > 0;) {
    if (letters[i] != no_role || (dimensions[i].length == 1 && !takes_all)) continue;
    if (free.empty()) return {letters, obstacle_for(array, stated)};
    letters[i] = free.front();
    if (any_stated || (takes_all && free.front() == 'x' && looks_like_picture(array)))
      assume(i, free.front(), free.substr(0, 1));
    free.erase(0, 1);
  }
  return roles;
}

}  // namespace idx::cli
