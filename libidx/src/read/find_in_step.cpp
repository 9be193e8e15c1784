// A best-first search. Regions wait in a queue, ordered by the best match that each could hold, and the search ends
// when that is no better than what has been found. Without a range pyramid any region could hold anything, so the
// same search becomes a scan.

#include "read/find_in_step.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/sample.hpp"
#include "core/text.hpp"
#include "idx/error.hpp"
#include "read/block_decoder.hpp"
#include "read/range_pyramid.hpp"

namespace idx {
namespace {

constexpr std::uint64_t cache_bytes = std::uint64_t{64} << 20;
constexpr std::int64_t scan_bytes = std::int64_t{8} << 20;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// Lower is better: first the value, negated for `max` and 0 where it does not count, then z, y and x.
using Rank = std::tuple<long double, std::int64_t, std::int64_t, std::int64_t>;

class Searcher {
 public:
  Searcher(const Snapshot& snapshot, StepReader& reader, std::int64_t step, const FindRequest& request,
           std::int64_t most, int threads)
      : description_(snapshot.description),
        field_(description_.field(request.field)),
        reader_(reader),
        step_(step),
        request_(request),
        most_(most),
        job_({.field = snapshot.header->field_index(request.field),
              .missing = OnMissing::fill,
              .threads = threads,
              .cache = &cache_}) {}

  FindResult run(bool with_pyramid) {
    const auto pyramid = with_pyramid ? reader_.pyramid(job_.policy().field, request_.component) : nullptr;
    push(pyramid ? pyramid->root()
                 : Node{.box = {{}, description_.bits.extent()}, .bounds = {{-infinity, infinity}, true}});
    while (!queue_.empty() && could_improve(queue_.begin()->first)) {
      const Node node = std::move(queue_.extract(queue_.begin()).mapped());
      if (pyramid ? pyramid->is_cell(node) : is_small(node)) {
        scan(intersect(node.box, description_.box));
      } else if (pyramid) {
        for (Node& child : pyramid->children(node)) push(std::move(child));
      } else {
        for (const Box& half : halves(description_.bits, node.depth, node.box))
          push({node.depth + 1, half, node.bounds});
      }
    }
    const ReadReport report = job_.report();
    FindResult result{.stored_bytes = report.stored_bytes};
    for (const auto& [rank, match] : found_) result.matches.push_back(match);
    if (report.filled_samples > 0) {
      result.warnings.push_back("step " + std::to_string(step_) +
                                " has samples that were never written, which were left out");
    }
    return result;
  }

 private:
  using Node = RangePyramid::Node;

  bool is_small(const Node& node) const {
    return node.box.volume() <=
           std::max<std::int64_t>(1, scan_bytes / static_cast<std::int64_t>(field_.sample_bytes()));
  }

  bool could_improve(const Rank& rank) const { return std::ssize(found_) < most_ || rank < found_.rbegin()->first; }

  /// The rank of the best match among values from `lowest` to `highest` at or after `at`. Nothing if none can match.
  std::optional<Rank> best_rank(long double lowest, long double highest, bool has_nan, const Index3& at) const {
    long double value = 0;
    bool matches = lowest <= highest;
    switch (request_.kind) {
      case FindKind::max: value = -highest; break;
      case FindKind::min: value = lowest; break;
      case FindKind::nan: matches = has_nan; break;
      case FindKind::above: matches = highest > request_.threshold; break;
      case FindKind::below: matches = lowest < request_.threshold; break;
    }
    return matches ? std::optional(Rank{value, at[2], at[1], at[0]}) : std::nullopt;
  }

  void push(Node node) {
    const Box box = intersect(node.box, description_.box);
    Range range = node.bounds.range;
    // The bounds are doubles, which round large 64-bit integers either way.
    if (field_.type == ScalarType::int64 || field_.type == ScalarType::uint64) {
      if (std::abs(range.min) >= 0x1p53) range.min = std::nextafter(range.min, -infinity);
      if (std::abs(range.max) >= 0x1p53) range.max = std::nextafter(range.max, infinity);
    }
    const auto rank = best_rank(range.min, range.max, node.bounds.has_nan, box.lo);
    if (rank && !box.empty()) queue_.emplace(*rank, std::move(node));
  }

  template <class T>
  void consider(T value, const Index3& position) {
    const auto number = static_cast<long double>(value);
    const auto rank = best_rank(number, number, std::isnan(static_cast<double>(value)), position);
    if (!rank || !could_improve(*rank)) return;
    using Wide = std::conditional_t<std::is_floating_point_v<T>, double,
                                    std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;
    found_.emplace(*rank, Match{step_, position, Wide{value}});
    if (std::ssize(found_) > most_) found_.erase(std::prev(found_.end()));
  }

  void scan(const Box& box) {
    const Lattice samples = lattice_in(box);
    const std::size_t size = field_.sample_bytes();
    const std::byte* sample = room_in(values_, samples.volume() * size).data();
    const std::byte* gap = room_in(gaps_, samples.volume()).data();
    reader_.read(job_, Target::of(samples, size, values_.data(), gaps_.data()));
    const bool of_magnitude = request_.component == value_or_magnitude && field_.components > 1;
    with_scalar_type(field_.type, [&]<class T>(T) {
      for (Index3 at = box.lo; at[2] < box.hi[2]; ++at[2]) {
        for (at[1] = box.lo[1]; at[1] < box.hi[1]; ++at[1]) {
          for (at[0] = box.lo[0]; at[0] < box.hi[0]; ++at[0], sample += size, ++gap) {
            if (*gap != std::byte{0}) continue;
            if (of_magnitude) {
              consider(magnitude<T>(sample, field_.components), at);
            } else {
              consider(load<T>(sample, std::max(0, request_.component)), at);
            }
          }
        }
      }
    });
  }

  const Description& description_;
  const Field& field_;
  StepReader& reader_;
  std::int64_t step_;
  const FindRequest& request_;
  std::int64_t most_;
  BlockCache cache_{cache_bytes};
  ReadJob job_;
  std::multimap<Rank, Node> queue_;
  std::map<Rank, Match> found_;
  Bytes values_;
  Bytes gaps_;
};

}  // namespace

long double number_of(const Match& match) {
  return std::visit([](auto value) { return static_cast<long double>(value); }, match.value);
}

FindResult find_in_step(const Snapshot& snapshot, StepReader& reader, std::int64_t step, const FindRequest& request,
                        std::int64_t most, int threads) {
  const int field = snapshot.header->field_index(request.field);
  if (const StepRecord* record = reader.record(); record != nullptr && record->field(field) == nullptr) {
    throw Error(ErrorCode::never_written,
                "field " + in_quotes(request.field) + " was never written at step " + std::to_string(step));
  }
  const auto search = [&](bool with_pyramid) {
    return Searcher(snapshot, reader, step, request, most, threads).run(with_pyramid);
  };
  if (!reader.ranges_hold(field, Search::all_files)) return search(false);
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
