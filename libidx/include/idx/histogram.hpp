#pragma once

// The request and the result of Source::histogram, as plain values, and its two halves. Those are local, safe for
// several threads, and throw as it does.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "idx/description.hpp"

namespace idx {

struct HistogramRequest {
  std::string field;
  std::int64_t step = 0;
  int component = value_or_magnitude;
  int bins = 256;  ///< At most 65536.
  /// What the bins span. If absent, the step's range of finite values.
  std::optional<Range> range{};
  bool logarithmic = false;  ///< Bins of equal ratio. They span only the positive part of the range.
  std::optional<Box> box{};  ///< The whole dataset if absent.
  /// The finest level with at most this many samples in the box is counted. With 0, every sample is.
  std::int64_t most_samples = 1 << 21;
  Generation generation = 0;  ///< As in a ReadRequest.
};

struct Histogram {
  Generation generation = 0;
  Lattice samples{};  ///< Those that were counted.
  /// One more than there are bins. A bin holds its lower edge, and the last one its upper edge too.
  std::vector<double> edges{};
  std::vector<std::uint64_t> counts{};
  std::uint64_t below = 0;  ///< Infinities included.
  std::uint64_t above = 0;
  std::uint64_t nans = 0;
  /// Never written, or damaged. Where a coarser sample covers the place, its value counts instead.
  std::uint64_t missing = 0;

  /// Adds the counts of another part of the same samples. Throws if it has another number of bins.
  void add(const Histogram& part);

  bool operator==(const Histogram&) const = default;
};

class Source;

/// For sharing out the work: checks a request, and gives its histogram with nothing counted yet.
Histogram begin_histogram(Source& source, const HistogramRequest& request);
/// Counts `part` of the samples of `begun`, and gives those counts alone.
Histogram count_histogram(Source& source, const HistogramRequest& request, const Histogram& begun, const Lattice& part);

}  // namespace idx
