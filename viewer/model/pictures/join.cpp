#include "model/pictures/join.hpp"

#include <algorithm>
#include <cmath>

#include "model/pictures/sheet.hpp"
#include "model/pictures/solid.hpp"

namespace idx::viewer {
namespace {

constexpr Viewport whole_sheet_size{512, 512};
constexpr std::int64_t whole_solid_texels = 600'000;
/// Maximum intensity cannot be blended from slabs, so it has one texture, which must load in a moment.
constexpr std::int64_t most_intensity_texels = 48'000'000;
/// A surface with more points than this gets a coarse copy for drafts.
constexpr std::int64_t draft_points = 30'000;

/// Coarse before fine, so that the finer of two neighbours paints the face that they share.
std::vector<Piece> best_pieces(const Arrivals& arrivals) {
  if (!arrivals.plan) return {};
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

/// The plan's bricks that are here, inner ones too, from coarse to fine, but not much finer than `stride`.
std::vector<Piece> coarse_pieces(const Arrivals& arrivals, std::int64_t stride) {
  std::vector<Piece> pieces;
  for (std::size_t i = 0; i < arrivals.bricks.size(); ++i) {
    const PlannedBrick& planned = arrivals.plan->bricks[i];
    if (arrivals.bricks[i]) pieces.push_back({arrivals.bricks[i], planned.region, planned.level});
  }
  const auto widest = [](const Piece& piece) { return std::ranges::max(piece.brick->samples.stride); };
  std::ranges::stable_sort(pieces, std::greater{}, widest);
  if (!pieces.empty()) stride = std::min(stride / 2, widest(pieces.front()));
  std::erase_if(pieces, [&](const Piece& piece) { return widest(piece) < stride; });
  return pieces;
}

Index3 coarser_of(Index3 a, const Index3& b) {
  for (int axis = 0; axis < 3; ++axis) a[axis] = std::max(a[axis], b[axis]);
  return a;
}

class Joiner {
 public:
  Joiner(const std::vector<Arrivals>& arrivals, std::uint64_t gpu_bytes, Picture& picture)
      : arrivals_(arrivals),
        gpu_bytes_(gpu_bytes),
        picture_(picture),
        description_(*picture.description),
        state_(picture.request.state),
        status_(picture.status) {
    for (std::size_t i = 0; i < picture.inputs.size(); ++i) {
      feeds_.push_back(
          {description_, picture.inputs[i], best_pieces(arrivals.at(i)), state_.axis_slice(picture.request.pane)});
      note_arrivals(arrivals[i], feeds_.back(), picture.inputs[i]);
    }
  }

  void join_slice() {
    for (const Feed& feed : feeds_) {
      for (const Piece& piece : feed.pieces) note_slice_piece(feed, piece);
    }
    const Viewport& viewport = picture_.request.viewport;
    const auto texels = static_cast<std::int64_t>(gpu_bytes_ / sheet_texel_bytes(picture_));
    const std::int64_t whole_texels = std::int64_t{whole_sheet_size.width} * whole_sheet_size.height;
    const bool with_whole = state_.camera(picture_.request.pane) && 2 * whole_texels <= texels;
    std::optional<Grid> grid = sheet_grid(description_, picture_.camera, viewport);
    for (int pixels = 2; grid && grid->size() > std::max<std::int64_t>(1, texels - (with_whole ? whole_texels : 0));
         ++pixels) {
      grid = sheet_grid(description_, picture_.camera, viewport, pixels);
      status_.held_by_budget = true;
    }
    if (grid) picture_.sheet = paint_sheet(picture_, feeds_, *grid, status_);
    if (!with_whole) return;
    State all = state_;
    all.cameras = {};
    const Camera camera = camera_of(description_, all, picture_.request.pane, whole_sheet_size);
    if (const std::optional<Grid> whole = sheet_grid(description_, camera, whole_sheet_size)) {
      const std::int64_t stride = std::ranges::max(description_.box.size()) / whole_sheet_size.width;
      Status unseen;
      picture_.whole_sheet = paint_sheet(picture_, coarse_feeds(stride), *whole, unseen);
    }
  }

  void join_volume() {
    const SolidBudget budget = solid_budget(picture_, gpu_bytes_);
    const Box box = cropped_box(description_, state_);
    Solid& solid = picture_.solid;
    SolidPainter painter(picture_, solid, status_);
    if (!feeds_.empty()) painter.add_unwritten(feeds_.front().input, budget.gap_points / 2);
    for (std::size_t i = 0; i < feeds_.size(); ++i) {
      const Role role = feeds_[i].input.role;
      if (!arrivals_[i].plan || role == Role::surface_colours) continue;
      SlabLimits limits{box,
                        role == Role::surface ? budget.surface_texels : budget.texture_bytes / painter.texel_bytes()};
      if (role == Role::colours && state_.colours().blend == Blend::maximum) {
        limits = {box, std::min(limits.texels, most_intensity_texels), 1};
      }
      add_slabs(painter, feeds_[i], cut_into_slabs(description_, *arrivals_[i].plan, picture_.camera, limits), budget);
    }
    solid.whole = shows_all_of(picture_.camera, picture_.request.viewport, bounds_of(description_, box));
    if (!solid.whole || solid.loads_slowly() || solid.surface_points() > draft_points) join_whole_solid(box, budget);
  }

 private:
  void note_arrivals(const Arrivals& arrivals, const Feed& feed, Input& input) {
    if (!arrivals.plan) return;
    status_.held_by_budget |= arrivals.plan->held_by_budget;
    status_.reduced |= input.values.reduced;
    for (std::size_t i = 0; i < arrivals.bricks.size(); ++i) {
      const std::uint64_t bytes = arrivals.plan->bricks[i].samples.volume() * input.field.sample_bytes();
      status_.planned_bytes += bytes;
      if (arrivals.bricks[i]) status_.bytes += bytes;
    }
    for (const Piece& piece : feed.pieces) {
      input.transfer_error = std::max(input.transfer_error, piece.brick->error);
      if (piece.brick->state == BrickState::damaged && status_.problem.empty()) status_.problem = piece.brick->problem;
      if (description_.refinement_ratios.empty() && !status_.reduced)
        status_.reduced = is_all_that_is_stored(feed, piece);
    }
  }

  void note_shown(int level, const Index3& stride) {
    status_.coarsest_level = std::min(status_.coarsest_level, level);
    status_.finest_level = std::max(status_.finest_level, level);
    status_.stride = std::max(status_.stride, std::ranges::max(stride));
  }

  void note_slice_piece(const Feed& feed, const Piece& piece) {
    note_shown(piece.level, piece.brick->samples.stride);
    if (!feed.slice || status_.other_plane) return;
    const auto [axis, index] = *feed.slice;
    const std::int64_t plane = piece.brick->samples.first[axis];
    if (plane == index) return;
    const std::int64_t covering = index - index % description_.bits.stride(stored_level(feed, piece.region))[axis];
    if (plane != covering) status_.other_plane = plane;
    status_.reduced |= plane == covering && description_.refinement_ratios.empty();
  }

  std::vector<Feed> coarse_feeds(std::int64_t stride) const {
    std::vector<Feed> feeds = feeds_;
    for (std::size_t i = 0; i < feeds.size(); ++i) feeds[i].pieces = coarse_pieces(arrivals_[i], stride);
    return feeds;
  }

  /// An isosurface's colours come last.
  static const Feed* surface_colours(const std::vector<Feed>& feeds) {
    return feeds.back().input.role == Role::surface_colours ? &feeds.back() : nullptr;
  }

  void add_slabs(SolidPainter& painter, const Feed& feed, std::vector<Slab> slabs, const SolidBudget& budget) {
    std::int64_t spare_points = 0;
    const auto share = [&](std::int64_t all) { return all / std::ssize(slabs); };
    for (Slab& slab : slabs) {
      std::vector<const Piece*> inside;
      Index3 finest = description_.bits.extent();
      for (const Piece& piece : feed.pieces) {
        if (intersect(piece.region, slab.region).empty()) continue;
        inside.push_back(&piece);
        for (int axis = 0; axis < 3; ++axis) finest[axis] = std::min(finest[axis], piece.brick->samples.stride[axis]);
      }
      if (inside.empty()) continue;
      // A texture that is no finer than its bricks keeps the early pictures cheap.
      slab.stride = coarser_of(slab.stride, finest);
      if (feed.input.role == Role::colours) {
        painter.add_texture(feed, slab, share(budget.gap_points / 2));
      } else {
        spare_points += share(budget.surface_points);
        painter.add_surface(feed, surface_colours(feeds_), slab, spare_points, share(budget.gap_points / 2));
      }
      for (const Piece* piece : inside) {
        const Index3 shown = coarser_of(piece->brick->samples.stride, slab.stride);
        status_.held_by_budget |= shown != piece->brick->samples.stride;
        note_shown(std::min(piece->level, description_.bits.level_for(shown)), shown);
      }
    }
  }

  void join_whole_solid(const Box& box, const SolidBudget& budget) {
    Status unseen;
    SolidPainter painter(picture_, picture_.whole_solid.emplace(), unseen);
    const Slab whole =
        one_slab(description_, box, std::min(whole_solid_texels, budget.texture_bytes / 8 / painter.texel_bytes()));
    const std::vector<Feed> feeds = coarse_feeds(std::ranges::max(whole.stride));
    const std::int64_t gap_points = std::min(draft_points, budget.gap_points / 8);
    if (!feeds.empty()) painter.add_unwritten(feeds.front().input, gap_points);
    for (const Feed& feed : feeds) {
      Slab slab = whole;
      std::int64_t points = std::min(draft_points, budget.surface_points / 8);
      if (feed.input.role == Role::colours) painter.add_texture(feed, slab, gap_points);
      if (feed.input.role == Role::surface) painter.add_surface(feed, surface_colours(feeds), slab, points, gap_points);
    }
  }

  const std::vector<Arrivals>& arrivals_;
  std::uint64_t gpu_bytes_;
  Picture& picture_;
  const Description& description_;
  const State& state_;
  Status& status_;
  std::vector<Feed> feeds_;
};

}  // namespace

void join(const std::vector<Arrivals>& arrivals, std::uint64_t gpu_bytes, Picture& picture) {
  Joiner joiner(arrivals, gpu_bytes, picture);
  if (picture.request.pane == Pane::volume) {
    joiner.join_volume();
  } else {
    joiner.join_slice();
  }
}

}  // namespace idx::viewer
