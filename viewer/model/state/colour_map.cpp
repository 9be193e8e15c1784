#include "model/state/colour_map.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>

#include "colour_tables.hpp"
#include "idx/error.hpp"

namespace idx::viewer {
namespace {

struct Definition {
  std::string_view name;
  std::span<const std::uint32_t> colours;
  bool diverging = false;
};

constexpr std::array<Definition, 9> definitions{{{"viridis", colour_tables::viridis},
                                                 {"inferno", colour_tables::inferno},
                                                 {"magma", colour_tables::magma},
                                                 {"plasma", colour_tables::plasma},
                                                 {"cividis", colour_tables::cividis},
                                                 {"grey", colour_tables::grey},
                                                 {"cool-warm", colour_tables::cool_warm, true},
                                                 {"blue-red", colour_tables::blue_red, true},
                                                 {"purple-orange", colour_tables::purple_orange, true}}};

const Definition& definition_of(const std::string& name) {
  std::string known;
  for (const Definition& definition : definitions) {
    if (definition.name == name) return definition;
    known.append(" ").append(definition.name);
  }
  throw Error(ErrorCode::not_found, "there is no colour map '" + name + "'; choose one of" + known);
}

}  // namespace

const Theme& theme_for(const State& state, const Theme& surroundings) {
  if (state.background == Background::automatic) return surroundings == dark_theme ? dark_theme : light_theme;
  return state.background == Background::dark ? dark_theme : light_theme;
}

std::vector<std::string> colour_map_names() {
  std::vector<std::string> names;
  names.reserve(definitions.size());
  for (const Definition& definition : definitions) names.emplace_back(definition.name);
  return names;
}

ColourMap::ColourMap(const Colouring& colouring, const ValueScale& scale)
    : name_(!colouring.map.empty() ? colouring.map : (scale.is_signed() ? "cool-warm" : "viridis")) {
  const Definition& definition = definition_of(name_);
  for (const std::uint32_t colour : definition.colours) {
    table_.push_back({static_cast<std::uint8_t>(colour >> 16), static_cast<std::uint8_t>(colour >> 8),
                      static_cast<std::uint8_t>(colour)});
  }
  if (colouring.reversed) std::ranges::reverse(table_);
  if (definition.diverging && scale.range().min < 0 && scale.range().max > 0) middle_ = scale.fraction(0);
}

Colour ColourMap::at(double fraction) const {
  if (std::isnan(fraction)) return colours::nan;
  // Values that are as far from zero get colours that are as strong, so the shorter side stops before its end.
  const double place = 0.5 + 0.5 * (fraction - middle_) / std::max(middle_, 1 - middle_);
  const double entry = std::clamp(place, 0.0, 1.0) * static_cast<double>(table_.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(entry), table_.size() - 2);
  Colour colour;
  for (int part = 0; part < 3; ++part) {
    colour[part] = static_cast<std::uint8_t>(
        std::lround(std::lerp(table_[below][part], table_[below + 1][part], entry - static_cast<double>(below))));
  }
  return colour;
}

}  // namespace idx::viewer
