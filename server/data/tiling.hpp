#pragma once

#include <cstdint>

#include "idx/box.hpp"
#include "idx/template.hpp"

namespace idx::server {

/// Cuts a lattice into tiles along the template's own cuts, so that two tiles seldom need the same block.
class Tiling {
 public:
  /// `samples` lies inside the template's extent. No tile has more than `most_samples`, or than one.
  Tiling(const Template& bits, const Lattice& samples, std::int64_t most_samples);

  std::int64_t size() const { return tiles_[0] * tiles_[1] * tiles_[2]; }

  /// A tile's place in the array of the lattice's samples.
  Box place(std::int64_t tile) const;

 private:
  Index3 count_;
  Index3 tile_size_{};
  Index3 phase_{};  ///< How much of the first tile lies before the first sample.
  Index3 tiles_{};
};

}  // namespace idx::server
