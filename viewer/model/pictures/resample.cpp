#include "model/pictures/resample.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

namespace idx::viewer {
namespace {

/// In samples. A point this near to a sample was meant to lie on it, and missed by rounding.
constexpr double snap = 1e-5;

double mix(double a, double b, double weight) { return weight == 0 ? a : a + weight * (b - a); }

/// A point along one axis: the samples on either side, as offsets into the brick, and the weight of the second.
struct Tap {
  std::int64_t below;
  std::int64_t above;
  double weight;

  std::int64_t nearest() const { return weight < 0.5 ? below : above; }
};

/// The dataset's axis for each of the grid's, if they run the same ways.
std::optional<std::array<int, 3>> alignment(const Grid& grid, const std::optional<AxisSlice>& slice) {
  if (slice) return std::array{slice->axis == 0 ? 1 : 0, slice->axis == 2 ? 1 : 2, slice->axis};
  if (grid.count[2] > 1) return std::array{0, 1, 2};
  return std::nullopt;
}

class Resampler {
 public:
  Resampler(const Feed& feed, int component, Interpolation interpolation, const Grid& grid,
            const std::function<void(const Row&)>& take)
      : feed_(feed),
        component_(component),
        nearest_(interpolation == Interpolation::nearest),
        grid_(grid),
        take_(take) {}

  void run_aligned(const std::array<int, 3>& axes) {
    std::array<std::vector<double>, 3> indices;
    for (int side = 0; side < 3; ++side) {
      for (std::int64_t i = 0; i < grid_.count[side]; ++i) {
        indices[side].push_back(
            index_at(axes[side], grid_.origin[axes[side]] + static_cast<double>(i) * grid_.spacing[side]));
      }
    }
    if (feed_.slice) indices[2] = {static_cast<double>(feed_.slice->index)};
    for (const Piece& piece : feed_.pieces) {
      std::array<std::span<const double>, 3> owned;
      Index3 first;
      for (int side = 0; side < 3; ++side) {
        owned[side] = owned_by(piece.region, axes[side], indices[side]);
        first[side] = owned[side].data() - indices[side].data();
      }
      if (std::ranges::any_of(owned, [](std::span<const double> part) { return part.empty(); })) continue;
      load(piece);
      std::array<std::vector<Tap>, 3> taps;
      for (int side = 0; side < 3; ++side) {
        for (const double index : owned[side]) taps[side].push_back(tap(axes[side], index));
      }
      give_block(taps, first);
    }
  }

  void run_oblique() {
    for (const Piece& piece : feed_.pieces) {
      rows_within(grid_, owned_bounds(piece.region), [&](std::int64_t first, std::int64_t count) {
        if (&piece != piece_) load(piece);
        begin_row(count);
        const std::int64_t row = first / grid_.count[0];
        for (std::int64_t i = 0; i < count; ++i) {
          const Vector3 at = grid_.position(static_cast<double>(first % grid_.count[0] + i), static_cast<double>(row));
          set(i, tap(0, index_at(0, at[0])), tap(1, index_at(1, at[1])), tap(2, index_at(2, at[2])));
        }
        take_({first, row_, row_states_});
      });
    }
  }

 private:
  double index_at(int axis, double position) const {
    const Box& box = feed_.description.box;
    const double index = feed_.description.geometry.index(axis, position);
    const double whole = std::floor(index + 0.5);
    return std::clamp(nearest_ || std::abs(index - whole) < snap ? whole : index, static_cast<double>(box.lo[axis]),
                      static_cast<double>(box.hi[axis] - 1));
  }

  std::span<const double> owned_by(const Box& region, int axis, const std::vector<double>& indices) const {
    // A volume's region ends on a face that it shares, which is needed where the region beyond has no brick.
    const bool to_face = !nearest_ && !(feed_.slice && feed_.slice->axis == axis);
    return {std::ranges::lower_bound(indices, static_cast<double>(region.lo[axis])),
            std::ranges::upper_bound(indices, static_cast<double>(region.hi[axis] - (to_face ? 0 : 1)))};
  }

  Bounds owned_bounds(const Box& region) const {
    return nearest_ ? cell_bounds(feed_.description, region) : bounds_of(feed_.description, region);
  }

  void load(const Piece& piece) {
    piece_ = &piece;
    // A coarse cell of AMR data is the sample at its lower corner, and so is what a read fills in for dropped samples.
    covers_ = (nearest_ || !feed_.description.refinement_ratios.empty()) && is_all_that_is_stored(feed_, piece);
    if (std::exchange(brick_, piece.brick.get()) == piece.brick.get()) return;
    const Field& field = feed_.input.field;
    const std::size_t sample_bytes = field.sample_bytes();
    const std::byte* data = brick_->data.data();
    values_.resize(brick_->samples.volume());
    if (field.components > 1) {
      for (std::size_t i = 0; i < values_.size(); ++i)
        values_[i] = value_of(field, data + i * sample_bytes, component_);
    } else {
      with_scalar_type(field.type, [&](auto value) {
        for (std::size_t i = 0; i < values_.size(); ++i) {
          std::memcpy(&value, data + i * sizeof value, sizeof value);
          values_[i] = static_cast<double>(value);
        }
      });
    }
    states_ = brick_->sample_states;
    if (states_.empty() && brick_->state != SampleState::complete) states_.assign(values_.size(), brick_->state);
    for (std::size_t i = 0; i < states_.size(); ++i) {
      if (states_[i] >= SampleState::never_written) values_[i] = std::numeric_limits<double>::quiet_NaN();
    }
  }

  Tap tap(int axis, double index) const {
    const Lattice& samples = brick_->samples;
    const std::int64_t pitch = Index3{1, samples.count[0], samples.count[0] * samples.count[1]}[axis];
    const auto place = [&](double at) {
      const double along = (at - static_cast<double>(samples.first[axis])) / static_cast<double>(samples.stride[axis]);
      return std::clamp(along, 0.0, static_cast<double>(samples.count[axis] - 1));
    };
    const auto offset = [&](double at) { return pitch * static_cast<std::int64_t>(at); };
    if (covers_) return {offset(place(std::floor(index))), offset(place(std::ceil(index))), index - std::floor(index)};
    const double at = nearest_ ? std::floor(place(index) + 0.5) : place(index);
    return {offset(at), offset(std::ceil(at)), at - std::floor(at)};
  }

  void begin_row(std::size_t count) {
    row_.resize(count);
    row_states_.resize(states_.empty() ? 0 : count);
  }

  void set(std::size_t i, const Tap& x, const Tap& y, const Tap& z) {
    const auto line = [&](std::int64_t at) { return mix(values_[at + x.below], values_[at + x.above], x.weight); };
    const auto plane = [&](std::int64_t at) {
      return y.weight == 0 ? line(at + y.below) : mix(line(at + y.below), line(at + y.above), y.weight);
    };
    const double value = z.weight == 0 ? plane(z.below) : mix(plane(z.below), plane(z.above), z.weight);
    const auto nearest = [&] { return x.nearest() + y.nearest() + z.nearest(); };
    row_[i] = std::isfinite(value) ? value : values_[nearest()];
    if (!states_.empty()) row_states_[i] = states_[nearest()];
  }

  void give_block(const std::array<std::vector<Tap>, 3>& taps, const Index3& first) {
    const auto& [xs, ys, zs] = taps;
    begin_row(xs.size());
    for (std::int64_t z = 0; z < std::ssize(zs); ++z) {
      for (std::int64_t y = 0; y < std::ssize(ys); ++y) {
        for (std::size_t x = 0; x < xs.size(); ++x) set(x, xs[x], ys[y], zs[z]);
        take_({((first[2] + z) * grid_.count[1] + first[1] + y) * grid_.count[0] + first[0], row_, row_states_});
      }
    }
  }

  const Feed& feed_;
  int component_;
  bool nearest_;
  const Grid& grid_;
  const std::function<void(const Row&)>& take_;

  const Piece* piece_ = nullptr;
  const Brick* brick_ = nullptr;
  bool covers_ = false;  ///< Each sample stands for all places up to the next.
  std::vector<double> values_;
  std::vector<SampleState> states_;
  std::vector<double> row_;
  std::vector<SampleState> row_states_;
};

}  // namespace

void resample(const Feed& feed, int component, Interpolation interpolation, const Grid& grid,
              const std::function<void(const Row&)>& take) {
  Resampler resampler(feed, component, interpolation, grid, take);
  if (const auto axes = alignment(grid, feed.slice)) {
    resampler.run_aligned(*axes);
  } else {
    resampler.run_oblique();
  }
}

void rows_within(const Grid& grid, const Bounds& bounds, const std::function<void(std::int64_t, std::int64_t)>& take) {
  Range rows;
  for (int corner = 0; corner < 8; ++corner) {
    const double row = dot(corner_of(bounds, corner) - grid.origin, grid.axes[1]) / grid.spacing[1];
    rows.include({row, row});
  }
  // Rounding must not leave a point on a face to neither of the boxes that share it.
  constexpr double slack = 1e-6;
  const auto whole = [](double index, std::int64_t count) {
    return static_cast<std::int64_t>(std::clamp(std::ceil(index), 0.0, static_cast<double>(count)));
  };
  for (std::int64_t row = whole(rows.min - slack, grid.count[1]); row < whole(rows.max + slack, grid.count[1]); ++row) {
    const Vector3 start = grid.position(0, static_cast<double>(row));
    Range span{0, static_cast<double>(grid.count[0])};
    for (int axis = 0; axis < 3; ++axis) {
      const double step = grid.spacing[0] * grid.axes[0][axis];
      const double lo = bounds.lo[axis] - start[axis] - slack * grid.spacing[0];
      const double hi = bounds.hi[axis] - start[axis] + slack * grid.spacing[0];
      if (step != 0) {
        span = {std::max(span.min, (step > 0 ? lo : hi) / step), std::min(span.max, (step > 0 ? hi : lo) / step)};
      } else if (lo > 0 || hi < 0) {
        span = {};
      }
    }
    const std::int64_t first = whole(span.min, grid.count[0]);
    const std::int64_t end = whole(span.max, grid.count[0]);
    if (first < end) take(row * grid.count[0] + first, end - first);
  }
}

int stored_level(const Feed& feed, const Box& region) {
  int level = -1;
  for (const Coverage& coverage : feed.input.values.stored) {
    if (coverage.level > level && !intersect(coverage.box, region).empty()) level = coverage.level;
  }
  const int finest = feed.description.bits.finest_level();
  return level < 0 ? finest : std::min(level, finest);
}

bool is_all_that_is_stored(const Feed& feed, const Piece& piece) {
  const Index3& stride = piece.brick->samples.stride;
  if (stride == Index3{1, 1, 1}) return false;
  const Index3 stored = feed.description.bits.stride(stored_level(feed, piece.region));
  return stride[0] <= stored[0] && stride[1] <= stored[1] && stride[2] <= stored[2];
}

bool note_states(const Feed& feed, const Row& row, Status& status) {
  const auto has = [&](SampleState state) { return std::ranges::find(row.states, state) != row.states.end(); };
  status.never_written |= has(SampleState::never_written);
  status.damaged |= has(SampleState::damaged);
  if (!has(SampleState::coarser) || !feed.description.refinement_ratios.empty()) return false;
  // Only a step that records what it stores can have left samples out on purpose.
  const bool planned = !feed.input.values.stored.empty();
  (planned ? status.reduced : status.coarser) = true;
  return !planned;
}

}  // namespace idx::viewer
