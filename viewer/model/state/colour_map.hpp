#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "model/state/scale.hpp"

namespace idx::viewer {

using Colour = std::array<std::uint8_t, 3>;

/// The colours of all that is not data.
struct Theme {
  Colour background;
  Colour text;
  Colour faint_text;
  Colour lines;

  bool operator==(const Theme&) const = default;
};

inline constexpr Theme light_theme{{255, 255, 255}, {24, 26, 31}, {78, 83, 94}, {128, 133, 143}};
inline constexpr Theme dark_theme{{24, 26, 31}, {232, 234, 238}, {172, 177, 187}, {118, 124, 136}};

/// `surroundings` is the window's theme, or the light one for a figure.
const Theme& theme_for(const State& state, const Theme& surroundings);

/// No colour map has any of these.
namespace colours {
inline constexpr Colour nan{141, 98, 47};
inline constexpr Colour not_positive{84, 112, 48};  ///< On a logarithmic scale.
inline constexpr Colour never_written{176, 178, 186};
inline constexpr Colour damaged{255, 32, 64};
inline constexpr Colour marker{255, 64, 200};
inline constexpr Colour surface{226, 178, 110};  ///< Of an isosurface that no field colours.
inline constexpr std::array<Colour, 3> axes{{{226, 84, 74}, {66, 165, 78}, {70, 134, 240}}};
}  // namespace colours

/// The perceptually uniform ones, then the diverging ones.
std::vector<std::string> colour_map_names();

class ColourMap {
 public:
  /// An empty name chooses a diverging map for signed values, and viridis for others. A diverging map keeps its
  /// middle on zero, if zero is inside the range. Throws if there is no such map.
  explicit ColourMap(const Colouring& colouring, const ValueScale& scale = {});

  const std::string& name() const { return name_; }
  /// For a fraction of the scale.
  Colour at(double fraction) const;

  bool operator==(const ColourMap&) const = default;

 private:
  std::string name_;
  std::vector<Colour> table_;
  double middle_ = 0.5;
};

}  // namespace idx::viewer
