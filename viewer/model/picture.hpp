#pragma once

// What the model hands to the scene: a few textures, and what is to be said about them.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/camera.hpp"
#include "model/values.hpp"

namespace idx::viewer {

/// A fraction of the value scale, times `full`. Slices also use the codes above that.
using Texel = std::uint16_t;

namespace texel {
inline constexpr Texel full = 65520;
inline constexpr Texel nan = full + 1;
inline constexpr Texel no_value = full + 2;
inline constexpr Texel never_written_mark = full + 3;
inline constexpr Texel damaged_mark = full + 4;
}  // namespace texel

/// Values on an even physical grid, whatever the dataset's own grid is. A slice's has one layer.
struct Texture {
  Vector3 origin{};  ///< Where the first texel lies.
  Vector3 spacing{1, 1, 1};
  Index3 count{1, 1, 1};
  Bounds shown{};               ///< What to draw. A volume's texels reach further, for interpolation and lighting.
  std::vector<Texel> texels{};  ///< x runs fastest.
};

/// A region whose brick could not be read in full.
struct Gap {
  Bounds bounds;
  BrickState state;
};

struct Status {
  bool final = false;
  bool held_by_budget = false;
  /// The coarsest and the finest that show. Without bricks in view, the coarsest is the greater.
  int coarsest_level = Template::most_digits + 1;
  int finest_level = 0;
  std::int64_t stride = 1;  ///< The widest that shows.
  std::uint64_t bytes = 0;  ///< Of the plan's bricks that are here.
  std::uint64_t planned_bytes = 0;
  std::optional<std::int64_t> other_plane{};  ///< Where a slice's bricks lie, if not on the plane asked for.
  BrickState worst = BrickState::complete;
  std::string problem{};
};

/// A picture that someone wants.
struct Request {
  Layer layer{};
  Viewport viewport{};
  bool progressive = true;  ///< Whether the pictures before the final one are wanted too.

  bool operator==(const Request&) const = default;
};

struct Picture {
  std::shared_ptr<const Description> description{};
  Request request{};
  Camera camera{};
  StepValues values{};
  /// What the camera sees. A volume's are disjoint slabs, from back to front.
  std::vector<Texture> details{};
  /// The whole dataset or plane, coarsely, for other cameras. Absent if the details serve them too.
  std::optional<Texture> overview{};
  std::vector<Gap> gaps{};
  Status status{};
};

}  // namespace idx::viewer
