#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "model/picture.hpp"

namespace idx::viewer {

/// A brick, and the region that it is to be shown in.
struct Piece {
  std::shared_ptr<const Brick> brick;
  Box region;
  int level;
};

/// What has arrived for a plan.
struct Arrivals {
  std::shared_ptr<const ViewPlan> plan{};
  std::vector<std::shared_ptr<const Brick>> bricks{};  ///< In the plan's order, and null for those still to come.
  /// The coarser bricks of this and earlier plans for the same volume or plane, each after its parent.
  std::vector<Piece> surroundings{};
};

/// The most texels in a volume's overview.
inline constexpr std::int64_t overview_texels = 2'400'000;

/// Gives `picture` its textures, gaps and status. Each leaf shows the finest brick on the way to it that has arrived.
/// A volume's details take at most `texel_budget` texels.
void join(const Arrivals& arrivals, std::int64_t texel_budget, Picture& picture);

}  // namespace idx::viewer
