#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "model/picture.hpp"

namespace idx::viewer {

using Colour = std::array<std::uint8_t, 3>;

namespace colours {
inline constexpr Colour background{24, 26, 31};
inline constexpr Colour text{232, 234, 238};
inline constexpr Colour faint_text{165, 170, 180};
inline constexpr Colour outline{110, 116, 128};
inline constexpr Colour nan{128, 104, 72};
inline constexpr Colour no_value{52, 55, 62};
inline constexpr Colour never_written{150, 150, 150};
inline constexpr Colour damaged{255, 48, 48};
}  // namespace colours

/// With parts from 0 to 1, as VTK takes it.
inline std::array<double, 3> to_unit(const Colour& colour) {
  return {colour[0] / 255.0, colour[1] / 255.0, colour[2] / 255.0};
}

std::vector<std::string> colour_map_names();

/// A colour for each texel.
class ColourMap {
 public:
  /// An empty name chooses the diverging map for signed values, and viridis for others. The diverging map keeps its
  /// middle on zero, if zero is in the range. Throws if there is no such map.
  ColourMap(const std::string& name, const ValueScale& scale);

  const Colour& operator[](Texel texel) const { return colours_[texel]; }
  const Colour& at_fraction(double fraction) const;

 private:
  std::vector<Colour> colours_;
};

}  // namespace idx::viewer
