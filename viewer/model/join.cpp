#include "model/join.hpp"

#include <algorithm>

#include "model/layout.hpp"
#include "model/paint.hpp"

namespace idx::viewer {
namespace {

constexpr Viewport slice_overview{512, 512};

/// Coarse before fine, so that the finer of two neighbours paints the face that they share.
std::vector<Piece> best_pieces(const Arrivals& arrivals) {
  const std::vector<PlannedBrick>& planned = arrivals.plan->bricks;
  std::vector<std::pair<int, Box>> choices;
  for (int leaf = 0; leaf < std::ssize(planned); ++leaf) {
    if (!planned[leaf].leaf) continue;
    int best = leaf;
    while (best >= 0 && !arrivals.bricks[best]) best = planned[best].parent;
    if (best >= 0) choices.emplace_back(best, planned[leaf].region);
  }
  std::ranges::sort(choices);
  std::vector<Piece> pieces;
  pieces.reserve(choices.size());
  for (const auto& [best, region] : choices) pieces.push_back({arrivals.bricks[best], region, planned[best].level});
  return pieces;
}

Texture painted(Texture texture, const std::vector<Piece>& pieces, const Picture& picture) {
  Painter painter(texture, picture);
  for (const Piece& piece : pieces) painter.paint(*piece.brick, piece.region);
  return texture;
}

Texture painted_volume(const Slab& slab, const std::vector<Piece>& pieces, const Picture& picture) {
  Texture texture = painted(volume_texture(*picture.description, slab), pieces, picture);
  // VTK divides by the range of a volume's texels. The first lies outside what is shown, and can keep that from 0.
  if (texture.texels.front() == texture.texels.back()) texture.texels.front() ^= 1;
  return texture;
}

void count_shown(Status& status, int level, const Index3& stride) {
  status.coarsest_level = std::min(status.coarsest_level, level);
  status.finest_level = std::max(status.finest_level, level);
  status.stride = std::max(status.stride, std::ranges::max(stride));
}

Index3 coarser_of(Index3 a, const Index3& b) {
  for (int axis = 0; axis < 3; ++axis) a[axis] = std::max(a[axis], b[axis]);
  return a;
}

/// Coarsens the slab to the finest piece in it, which keeps the early pictures cheap, and notes what it will show.
void match_pieces(Slab& slab, const std::vector<Piece>& pieces, Picture& picture) {
  Index3 finest = picture.description->bits.extent();
  for (const Piece& piece : pieces) {
    if (intersect(piece.region, slab.region).empty()) continue;
    const Index3& stride = piece.brick->samples.stride;
    for (int axis = 0; axis < 3; ++axis) finest[axis] = std::min(finest[axis], stride[axis]);
    const Index3 shown = coarser_of(stride, slab.stride);
    picture.status.held_by_budget |= shown != stride;
    count_shown(picture.status, std::min(piece.level, picture.description->bits.level_for(shown)), shown);
  }
  slab.stride = coarser_of(slab.stride, finest);
}

void join_volume(const Arrivals& arrivals, const std::vector<Piece>& pieces, std::int64_t budget, Picture& picture) {
  const Description& description = *picture.description;
  for (Slab& slab : cut_into_slabs(description, *arrivals.plan, picture.camera, budget)) {
    match_pieces(slab, pieces, picture);
    picture.details.push_back(painted_volume(slab, pieces, picture));
  }
  if (picture.details.size() > 1 || !shows_all_of(picture.camera, picture.request.viewport, bounds_of(description))) {
    const Slab whole = whole_volume(description, std::min(budget, overview_texels));
    picture.overview = painted_volume(whole, arrivals.surroundings, picture);
  }
}

void join_slice(const Arrivals& arrivals, const std::vector<Piece>& pieces, Picture& picture) {
  const Description& description = *picture.description;
  const AxisSlice& slice = picture.request.layer.slice;
  for (const Piece& piece : pieces) {
    count_shown(picture.status, piece.level, piece.brick->samples.stride);
    const std::int64_t plane = piece.brick->samples.first[slice.axis];
    if (plane != slice.index && !picture.status.other_plane) picture.status.other_plane = plane;
  }
  if (const auto seen = slice_texture(description, slice, picture.camera, picture.request.viewport)) {
    picture.details.push_back(painted(*seen, pieces, picture));
  }
  if (!shows_all_of(picture.camera, picture.request.viewport, bounds_of(description))) {
    const Camera all = default_camera(description, slice, slice_overview.aspect());
    if (const auto whole = slice_texture(description, slice, all, slice_overview)) {
      picture.overview = painted(*whole, arrivals.surroundings, picture);
    }
  }
}

}  // namespace

void join(const Arrivals& arrivals, std::int64_t texel_budget, Picture& picture) {
  Status& status = picture.status;
  status.held_by_budget = arrivals.plan->held_by_budget;
  const std::size_t sample_bytes = picture.description->field(picture.request.layer.field).sample_bytes();
  for (std::size_t i = 0; i < arrivals.bricks.size(); ++i) {
    const std::uint64_t bytes = arrivals.plan->bricks[i].samples.volume() * sample_bytes;
    status.planned_bytes += bytes;
    if (arrivals.bricks[i]) status.bytes += bytes;
  }
  const std::vector<Piece> pieces = best_pieces(arrivals);
  for (const Piece& piece : pieces) {
    const Brick& brick = *piece.brick;
    if (brick.state > status.worst) {
      status.worst = brick.state;
      status.problem = brick.problem;
    }
    if (brick.state != BrickState::complete) {
      picture.gaps.push_back({bounds_of(*picture.description, piece.region), brick.state});
    }
  }
  if (picture.request.layer.mode == Mode::slice) {
    join_slice(arrivals, pieces, picture);
  } else {
    join_volume(arrivals, pieces, texel_budget, picture);
  }
}

}  // namespace idx::viewer
