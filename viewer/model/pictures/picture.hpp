#pragma once

// What the model hands to the scene: a few textures, and what is to be said about them.

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/bricks/values.hpp"
#include "model/state/page.hpp"

namespace idx::viewer {

/// A fraction of the value scale, times `full`. Slices also use the codes above that.
using Texel = std::uint16_t;

namespace texel {
inline constexpr Texel full = 65520;
inline constexpr Texel nan = full + 1;
inline constexpr Texel not_positive = full + 2;  ///< On a logarithmic scale.
inline constexpr Texel never_written = full + 3;
inline constexpr Texel damaged = full + 4;
inline constexpr Texel nothing = full + 5;  ///< Outside the dataset, or not loaded.
/// In a volume of maximum intensity, 0 stands for no value, and the fractions begin here.
inline constexpr Texel least_intensity = 128;
}  // namespace texel

/// Evenly spaced points of physical space, whatever the dataset's own grid is. In memory the first axis runs fastest.
struct Grid {
  Vector3 origin{};  ///< Where the first point lies.
  Vector3 spacing{1, 1, 1};
  Index3 count{1, 1, 1};
  std::array<Vector3, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};  ///< Unit vectors at right angles.

  std::int64_t size() const { return count[0] * count[1] * count[2]; }
  Vector3 position(double i, double j, double k = 0) const {
    return origin + i * spacing[0] * axes[0] + j * spacing[1] * axes[1] + k * spacing[2] * axes[2];
  }
};

/// A part of a slice. Its grid has one layer, and its first two axes run to the right and upwards.
struct Sheet {
  Grid grid{};
  /// One channel; or red, green, blue and perhaps alpha, of which the first has the codes.
  std::vector<std::vector<Texel>> channels{};
  std::vector<std::uint8_t> ink{};    ///< How much of each texel a contour covers, up to 255. Empty without contours.
  std::vector<std::int8_t> levels{};  ///< The finest that is stored at each texel, or -1. Empty unless asked for.
};

/// A part of a volume. It has fractions only, as the ray caster interpolates them.
struct Texture {
  Grid grid{};
  Bounds shown{};  ///< What to draw. The texels reach further, for interpolation and lighting.
  std::vector<Texel> texels{};
  /// 0 where there is no value and otherwise 255. Empty if the opacity hides such places by itself.
  std::vector<std::uint8_t> mask{};
};

/// Triangles, whose points are in the indices of a grid.
struct Mesh {
  Grid grid{};
  std::vector<std::array<float, 3>> points{};
  std::vector<std::array<std::int32_t, 3>> triangles{};
  std::vector<std::array<float, 3>> normals{};  ///< For each point, or none. Also in the grid's indices.
  std::vector<Texel> texels{};                  ///< For each point, or none.
};

/// What the volume's pane shows.
struct Solid {
  std::vector<Texture> slabs{};  ///< Side by side along one axis.
  std::vector<Mesh> surfaces{};
  /// The hulls of the samples that have no value, with the reason as their texels.
  std::vector<Mesh> gaps{};
  bool whole = false;  ///< Nothing was left out for lying outside the picture.

  std::int64_t texels() const {
    std::int64_t sum = 0;
    for (const Texture& slab : slabs) sum += std::ssize(slab.texels);
    return sum;
  }
  std::int64_t surface_points() const {
    std::int64_t sum = 0;
    for (const Mesh& surface : surfaces) sum += std::ssize(surface.points);
    return sum;
  }
  /// Whether moving it to the GPU takes longer than a draft may.
  bool loads_slowly() const { return texels() > 24'000'000; }
};

struct Status {
  bool final = false;
  bool held_by_budget = false;
  /// The coarsest and the finest that show. Without bricks in view, the coarsest is the greater.
  int coarsest_level = Template::most_digits + 1;
  int finest_level = 0;
  std::int64_t stride = 1;  ///< The widest that shows.
  std::uint64_t bytes = 0;  ///< Of the plans' bricks that are here.
  std::uint64_t planned_bytes = 0;
  /// Where a slice's bricks lie, if neither on the plane asked for nor on the stored one that covers it.
  std::optional<std::int64_t> other_plane{};
  bool reduced = false;  ///< Some of what shows is stored at less than full resolution, on purpose.
  /// Whether any sample that shows is a stand-in from a coarser level for no such reason, was never written, or is
  /// damaged.
  bool coarser = false;
  bool never_written = false;
  bool damaged = false;
  std::string problem{};

  bool missing() const { return coarser || never_written || damaged; }
};

/// A picture that someone wants.
struct Request {
  State state{};
  Pane pane = Pane::z;
  Viewport viewport{};

  bool operator==(const Request&) const = default;
};

enum class Role : std::uint8_t { colours, contours, surface, surface_colours };

/// A quantity that a picture is made of.
struct Input {
  Role role = Role::colours;
  Quantity quantity{};
  Field field{};
  StepValues values{};
  ValueScale scale{};
  bool rgb = false;           ///< Its components are shown as colours, and the scale is that of each.
  double transfer_error = 0;  ///< The most by which the network changed a value that shows.
};

struct Picture {
  std::shared_ptr<const Description> description{};
  Request request{};
  Camera camera{};
  std::vector<Input> inputs{};
  Status status{};

  /// What the camera sees of a slice, with a texel for each pixel. Absent if that is nothing.
  std::optional<Sheet> sheet{};
  std::optional<Sheet> whole_sheet{};  ///< Coarse, for other cameras. Absent if `sheet` serves them too.
  Solid solid{};
  std::optional<Solid> whole_solid{};  ///< Coarse, for other cameras and for quick drafts.

  /// Null if there is none.
  const Input* input(Role role) const;
};

using Pictures = std::map<Pane, std::shared_ptr<const Picture>>;

}  // namespace idx::viewer
