#pragma once

// The request and the result of Source::find, as plain values.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "idx/box.hpp"
#include "idx/field.hpp"

namespace idx {

enum class FindKind : std::uint8_t {
  max,    ///< In each step, the largest value that is not a NaN.
  min,    ///< In each step, the smallest.
  nan,    ///< The NaNs.
  above,  ///< The values greater than the threshold.
  below,  ///< The values less than the threshold.
};

struct FindRequest {
  std::string field;
  FindKind kind = FindKind::max;
  double threshold = 0;
  std::optional<std::int64_t> step{};  ///< All steps if absent.
  int component = value_or_magnitude;
  std::int64_t limit = 1000;  ///< The most matches of `nan`, `above` and `below`, from 1 to 1,000,000.
};

struct Match {
  std::int64_t step = 0;
  Index3 position{};
  /// A double cannot hold every 64-bit integer, so integer fields give integers.
  std::variant<double, std::int64_t, std::uint64_t> value{};

  bool operator==(const Match&) const = default;
};

struct FindResult {
  /// `max` and `min`: one for each step, the most extreme first. The others: by step, then z, y and x.
  std::vector<Match> matches;
  bool truncated = false;          ///< There are more matches than the limit.
  std::uint64_t stored_bytes = 0;  ///< Bytes of blocks fetched from storage.
  std::vector<std::string> warnings;
};

}  // namespace idx
