#pragma once

// Plain values, which the writer checks with each step.

#include <cstdint>
#include <string>
#include <vector>

#include "idx/box.hpp"
#include "idx/field.hpp"

namespace idx {

/// A region of interest.
struct Region {
  Box box{};
  int drop_levels = 0;

  bool operator==(const Region&) const = default;
};

/// Makes a region of interest of each place where a field has one of `values`.
struct ValueRule {
  Range values{};
  int drop_levels = 0;
  std::string field{};  ///< The one to look at, which the step must hold. If empty, each field looks at itself.
  int component = value_or_magnitude;

  bool operator==(const ValueRule&) const = default;
};

/// Which samples to store. Dropping the N finest levels leaves 1/2^N of them. Where several parts of this speak of
/// one place, the finest wins.
struct Resolution {
  int drop_levels = 0;  ///< Wherever nothing below asks for more.
  std::vector<Region> regions{};
  std::vector<ValueRule> rules{};
  /// If not 0, the most bytes that the fields with this resolution may store together in a step. Detail is dropped
  /// where they vary least, until they fit.
  std::uint64_t quota = 0;

  bool operator==(const Resolution&) const = default;
};

}  // namespace idx
