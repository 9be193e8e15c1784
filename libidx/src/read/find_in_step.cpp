// A best-first search. Regions wait in a queue, ordered by the best match that each could hold, and the search ends
// when that is no better than what has been found. Without a range pyramid any region could hold anything, so all
// that is stored is scanned. A region that has been read is searched the same way, plane by plane and row by row,
// so that nearly all samples meet only the vectorized scan for bounds.

#include "read/find_in_step.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/parts.hpp"
#include "core/sample.hpp"
#include "core/scan.hpp"
#include "core/text.hpp"
#include "idx/error.hpp"
#include "read/field_reader.hpp"
#include "read/range_pyramid.hpp"
#include "read/stored_levels.hpp"

namespace idx {
namespace {

constexpr std::uint64_t cache_bytes = std::uint64_t{64} << 20;
constexpr std::int64_t scan_bytes = std::int64_t{8} << 20;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// The type of a Match's value, which holds every T exactly.
template <class T>
using Wide = std::conditional_t<std::is_floating_point_v<T>, double,
                                std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;

/// Negative, zero or positive as `value` is below, at or above `bound`. Converting either to the other's type rounds.
template <class Value>
int compare(Value value, double bound) {
  const auto rounded = static_cast<double>(value);
  if (rounded != bound) return rounded < bound ? -1 : 1;
  if constexpr (std::is_integral_v<Value>) {
    if (bound == static_cast<double>(std::numeric_limits<Value>::max())) return -1;
    if (value != static_cast<Value>(bound)) return value < static_cast<Value>(bound) ? -1 : 1;
  }
  return 0;
}

/// The furthest value, going `toward` an infinity, that `bound` may have been rounded from.
template <class Value>
Value widen(double bound, double toward) {
  if constexpr (std::is_integral_v<Value>) {
    using Limits = std::numeric_limits<Value>;
    if (std::abs(bound) >= 0x1p53) bound = std::nextafter(bound, toward);
    if (bound >= static_cast<double>(Limits::max())) return Limits::max();
    if (bound <= static_cast<double>(Limits::min())) return Limits::min();
  }
  return static_cast<Value>(bound);
}

template <class Value>
Value in_reverse_order(Value value) {
  if constexpr (std::is_integral_v<Value>) {
    return ~value;
  } else {
    return -value;
  }
}

template <class Value>
class Searcher {
 public:
  Searcher(const Snapshot& snapshot, FieldReader& reader, std::int64_t step, const FindRequest& request,
           std::int64_t most, int threads)
      : description_(snapshot.description),
        field_(reader.field()),
        reader_(reader),
        step_(step),
        request_(request),
        most_(most),
        job_({.field = reader.inputs().front(),
              .missing = is_amr() ? OnMissing::coarser : OnMissing::fill,
              .threads = threads,
              .cache = &cache_}) {}

  FindResult run(bool with_pyramid) {
    if (with_pyramid) search_pyramid();
    const bool has_gaps =
        with_pyramid ? !is_stored_whole() : search_stored(description_.box) < description_.box.volume();
    const ReadReport report = job_.report();
    FindResult result{.stored_bytes = report.stored_bytes};
    for (const auto& [rank, match] : found_) result.matches.push_back(match);
    // All of AMR data is in its stored samples, unless a resolution dropped some.
    if (is_amr() ? reader_.is_reduced() : has_gaps || report.filled_samples > 0) {
      result.warnings.push_back("step " + std::to_string(step_) +
                                " has samples that were never written, which were left out");
    }
    return result;
  }

 private:
  using Node = RangePyramid::Node;
  /// Lower is better: first the value, reversed for `max` and 0 where it does not count, then z, y and x.
  using Rank = std::tuple<Value, std::int64_t, std::int64_t, std::int64_t>;

  void search_pyramid() {
    const auto pyramid = reader_.pyramid(request_.component);
    push(pyramid->root());
    while (!queue_.empty() && could_improve(queue_.begin()->first)) {
      const Node node = std::move(queue_.extract(queue_.begin()).mapped());
      if (pyramid->is_cell(node)) {
        search_stored(intersect(node.box, description_.box));
      } else {
        for (Node& child : pyramid->children(node)) push(std::move(child));
      }
    }
  }

  bool is_amr() const { return !description_.refinement_ratios.empty(); }

  bool is_stored_whole() const {
    const StoredLevels levels(reader_.step().record()->field(job_.policy().field)->stored);
    return levels.shares(description_.box, description_.bits.finest_level()).back() == 1;
  }

  /// Returns the number of samples that may be stored.
  std::int64_t search_stored(const Box& box) {
    std::int64_t stored = 0;
    // An expression has a value where all its inputs are stored, but in AMR data wherever one is.
    for (const int input : std::span(reader_.inputs()).first(is_amr() ? reader_.inputs().size() : 1)) {
      reader_.step().for_each_stored(input, box, [&](const Lattice& samples) {
        stored += samples.volume();
        scan_in_parts(samples);
      });
    }
    return stored;
  }

  void scan_in_parts(const Lattice& samples) {
    const auto rank = best_rank({{-infinity, infinity}, true}, samples.first);
    if (!rank || !could_improve(*rank)) return;
    if (samples.volume() <= scan_bytes / static_cast<std::int64_t>(field_.sample_bytes())) return scan(samples);
    for (const Lattice& half : halves(samples)) scan_in_parts(half);
  }

  bool could_improve(const Rank& rank) const { return std::ssize(found_) < most_ || rank < found_.rbegin()->first; }

  /// The rank of the best match that `bounds` allow at or after `at`. Nothing if none can match.
  std::optional<Rank> best_rank(const RegionRange& bounds, const Index3& at) const {
    if (request_.kind == FindKind::nan) return rank_if(bounds.has_nan, 0, at);
    if (bounds.range.empty()) return std::nullopt;
    const bool upward = request_.kind == FindKind::max || request_.kind == FindKind::above;
    return rank_of(upward ? widen<Value>(bounds.range.max, infinity) : widen<Value>(bounds.range.min, -infinity), at);
  }

  /// Nothing if it is no match.
  std::optional<Rank> rank_of(Value value, const Index3& at) const {
    if (std::isnan(static_cast<double>(value))) return rank_if(request_.kind == FindKind::nan, 0, at);
    switch (request_.kind) {
      case FindKind::max: return rank_if(true, in_reverse_order(value), at);
      case FindKind::min: return rank_if(true, value, at);
      case FindKind::above: return rank_if(compare(value, request_.threshold) > 0, 0, at);
      case FindKind::below: return rank_if(compare(value, request_.threshold) < 0, 0, at);
      case FindKind::nan: break;
    }
    return std::nullopt;
  }

  static std::optional<Rank> rank_if(bool matches, Value value, const Index3& at) {
    return matches ? std::optional(Rank{value, at[2], at[1], at[0]}) : std::nullopt;
  }

  void push(Node node) {
    const Box box = intersect(node.box, description_.box);
    const auto rank = best_rank(node.bounds, box.lo);
    if (rank && !box.empty()) queue_.emplace(*rank, std::move(node));
  }

  void scan(const Lattice& samples) {
    const std::size_t size = field_.sample_bytes();
    values_.resize(std::max(values_.size(), samples.volume() * size));
    states_.resize(std::max<std::size_t>(states_.size(), samples.volume()));
    reader_.read(job_, Target::of(samples, size, values_.data(), states_.data()));
    search_slices(samples, 2, 0);
  }

  /// Searches the planes (`axis` 2) or the rows (1) of a lattice that starts at sample `first` of the buffers.
  void search_slices(const Lattice& whole, int axis, std::int64_t first) {
    const std::int64_t count = whole.count[axis];
    const std::int64_t samples = whole.volume() / count;
    std::vector<std::pair<Rank, std::int64_t>> slices;
    for (std::int64_t i = 0; i < count; ++i) {
      Index3 at = whole.first;
      at[axis] += i * whole.stride[axis];
      if (const auto rank = best_rank(bounds_of(first + i * samples, samples), at)) slices.emplace_back(*rank, i);
    }
    std::ranges::sort(slices);
    for (const auto& [rank, i] : slices) {
      if (!could_improve(rank)) break;
      Lattice slice = whole;
      slice.first[axis] += i * whole.stride[axis];
      slice.count[axis] = 1;
      if (axis == 2) search_slices(slice, 1, first + i * samples);
      if (axis == 1) search_row(slice, first + i * samples);
    }
  }

  /// Fill values are among them, which only widens the bounds.
  RegionRange bounds_of(std::int64_t first, std::int64_t count) {
    const std::size_t size = field_.sample_bytes();
    scans_.assign(channel_count(field_), {});
    scan_samples(field_, dense<const std::byte>(&values_[first * size], {count, 1, 1}, size), {count, 1, 1}, scans_);
    return scans_[channel_of(field_, request_.component)].bounds();
  }

  void search_row(const Lattice& row, std::int64_t index) {
    const std::int64_t end = index + row.count[0];
    for (Index3 at = row.first; index < end; at[0] += row.stride[0], ++index) {
      if (is_filled(states_[index])) continue;
      const Value value = value_at(&values_[index * field_.sample_bytes()]);
      const auto rank = rank_of(value, at);
      if (!rank || !could_improve(*rank)) continue;
      found_.emplace(*rank, Match{step_, at, value});
      if (std::ssize(found_) > most_) found_.erase(std::prev(found_.end()));
    }
  }

  Value value_at(const std::byte* sample) const {
    if constexpr (std::is_integral_v<Value>) {
      return with_scalar_type(field_.type, [&]<class T>(T) {
        return static_cast<Value>(load<T>(sample, std::max(0, request_.component)));
      });
    } else {
      return value_of(field_, sample, request_.component);
    }
  }

  const Description& description_;
  const Field& field_;
  FieldReader& reader_;
  std::int64_t step_;
  const FindRequest& request_;
  std::int64_t most_;
  BlockCache cache_{cache_bytes};
  ReadJob job_;
  std::multimap<Rank, Node> queue_;
  std::map<Rank, Match> found_;
  Bytes values_;
  std::vector<SampleState> states_;
  std::vector<Scan> scans_;
};

}  // namespace

FindResult find_in_step(const Snapshot& snapshot, StepReader& reader, std::int64_t step, const FindRequest& request,
                        std::int64_t most, int threads) {
  FieldReader field(snapshot.description, reader, request.field);
  if (!field.is_held()) {
    throw Error(ErrorCode::never_written,
                "field " + in_quotes(request.field) + " was never written at step " + std::to_string(step));
  }
  const Field& searched = field.field();
  const bool of_magnitude = request.component == value_or_magnitude && searched.components > 1;
  const auto search = [&](bool with_pyramid) {
    return with_scalar_type(of_magnitude ? ScalarType::float64 : searched.type, [&]<class T>(T) {
      return Searcher<Wide<T>>(snapshot, field, step, request, most, threads).run(with_pyramid);
    });
  };
  if (!field.ranges_hold(Search::all_files)) return search(false);
  try {
    return search(true);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::damaged) throw;
    // If only the pyramid is damaged, a scan gives the answer. Damaged blocks fail it again.
    FindResult result = search(false);
    result.warnings.emplace_back(error.what());
    return result;
  }
}

}  // namespace idx
