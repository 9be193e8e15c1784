#pragma once

#include <vector>

#include "core/box_index.hpp"
#include "idx/description.hpp"

namespace idx {

/// Answers how finely a field is stored, and where.
class StoredLevels {
 public:
  explicit StoredLevels(std::vector<Coverage> stored);

  /// The finest level that is stored anywhere in `box`, or -1 if nothing is.
  int finest_in(const Box& box) const;

  /// For each level up to `finest_level`, the fraction of `domain` that is stored on it.
  std::vector<double> shares(const Box& domain, int finest_level) const;

 private:
  std::vector<Coverage> stored_;  ///< The finest first.
  BoxIndex index_;
};

}  // namespace idx
