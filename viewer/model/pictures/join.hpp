#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "model/pictures/picture.hpp"

namespace idx::viewer {

/// A brick, and the region that it is to be shown in.
struct Piece {
  std::shared_ptr<const Brick> brick;
  Box region;
  int level;
};

/// What has arrived for a plan.
struct Arrivals {
  std::shared_ptr<const ViewPlan> plan{};              ///< Null while it is still to come.
  std::vector<std::shared_ptr<const Brick>> bricks{};  ///< In the plan's order, and null for those still to come.
};

/// Gives `picture` its textures and adds to its status, from the arrivals for each of its inputs. Each leaf shows the
/// finest brick on the way to it that has arrived. The textures and surfaces take at most `gpu_bytes` together, and
/// the picture keeps no brick.
void join(const std::vector<Arrivals>& arrivals, std::uint64_t gpu_bytes, Picture& picture);

}  // namespace idx::viewer
