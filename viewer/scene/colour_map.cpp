#include "scene/colour_map.hpp"

#include <vtkColorTransferFunction.h>
#include <vtkNew.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "colour_tables.hpp"

namespace idx::viewer {
namespace {

struct Definition {
  std::string name;
  std::span<const std::uint32_t> colours;
  int space;  ///< In which VTK interpolates between them.
};

/// The ends of Kenneth Moreland's map, from which VTK computes the rest.
constexpr std::array<std::uint32_t, 2> cool_warm{0x3b4cc0, 0xb40426};
constexpr std::array<std::uint32_t, 2> grey{0x000000, 0xffffff};

/// More than a screen can tell apart.
constexpr int shades = 1024;

std::vector<Definition> definitions() {
  return {{"viridis", colour_tables::viridis, VTK_CTF_RGB},
          {"inferno", colour_tables::inferno, VTK_CTF_RGB},
          {"magma", colour_tables::magma, VTK_CTF_RGB},
          {"cool-warm", cool_warm, VTK_CTF_DIVERGING},
          {"grey", grey, VTK_CTF_LAB}};
}

Definition definition_of(const std::string& name) {
  std::string known;
  for (const Definition& definition : definitions()) {
    if (definition.name == name) return definition;
    known += " " + definition.name;
  }
  throw Error(ErrorCode::not_found, "there is no colour map '" + name + "'; choose one of" + known);
}

std::vector<Colour> shades_of(const Definition& definition) {
  const vtkNew<vtkColorTransferFunction> function;
  function->SetColorSpace(definition.space);
  for (std::size_t i = 0; i < definition.colours.size(); ++i) {
    const auto part = [&](int shift) { return (definition.colours[i] >> shift & 255) / 255.0; };
    function->AddRGBPoint(static_cast<double>(i), part(16), part(8), part(0));
  }
  std::vector<double> parts(3 * shades);
  function->GetTable(0, static_cast<double>(definition.colours.size() - 1), shades, parts.data());
  std::vector<Colour> result(shades);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    result[i / 3][i % 3] = static_cast<std::uint8_t>(std::lround(255 * std::clamp(parts[i], 0.0, 1.0)));
  }
  return result;
}

}  // namespace

std::vector<std::string> colour_map_names() {
  std::vector<std::string> names;
  for (const Definition& definition : definitions()) names.push_back(definition.name);
  return names;
}

ColourMap::ColourMap(const std::string& name, const ValueScale& scale) : colours_(texel::damaged_mark + 1) {
  const Definition definition = definition_of(!name.empty() ? name : (scale.is_signed() ? "cool-warm" : "viridis"));
  const std::vector<Colour> table = shades_of(definition);
  const bool about_zero = definition.space == VTK_CTF_DIVERGING && scale.range.min < 0 && scale.range.max > 0;
  const double middle = about_zero ? scale.fraction(0) : 0.5;
  const double reach = std::max(middle, 1 - middle);
  for (int code = 0; code <= texel::full; ++code) {
    const double place = 0.5 + 0.5 * (static_cast<double>(code) / texel::full - middle) / reach;
    colours_[code] = table[std::lround(place * (shades - 1))];
  }
  colours_[texel::nan] = colours::nan;
  colours_[texel::no_value] = colours::no_value;
  colours_[texel::never_written_mark] = colours::never_written;
  colours_[texel::damaged_mark] = colours::damaged;
}

const Colour& ColourMap::at_fraction(double fraction) const { return colours_[std::lround(fraction * texel::full)]; }

}  // namespace idx::viewer
