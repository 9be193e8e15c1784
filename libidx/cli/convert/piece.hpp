#pragma once

// Cutting a variable into pieces that fit in memory, and putting their samples into the order of a dataset.

#include <span>

#include "convert/grid_file.hpp"
#include "convert/grids.hpp"
#include "idx/communicator.hpp"

namespace idx::cli {

/// A multiple of `chunk` with at most `most_samples`, or one chunk. It is long both along the variable's fastest axes
/// and along x and y, so that neither the reads nor the writes are short.
Index3 piece_shape(const Variable& variable, const Index3& chunk, std::int64_t most_samples);

/// From a file's indices to a dataset's, and back.
Box flipped(Box box, const Index3& size, const Flips& flips);

/// How the samples of a box lie in memory after GridFile::read.
class Piece {
 public:
  Piece(const Variable& variable, const Box& box, const Flips& flips);

  /// Whether that is with x fastest, the components interleaved, and no axis to be turned round.
  bool is_plain() const;

  /// The samples of `part` in that order: in `buffer`, or at `stored` if that will do.
  std::span<const std::byte> in_plain_order(const std::byte* stored, const Box& part, Bytes& buffer) const;

 private:
  Box box_;
  Flips flips_;
  std::int64_t value_bytes_;
  std::int64_t components_;
  std::array<std::int64_t, 4> steps_{};  ///< In bytes, along the axes of an AxisOrder.
};

}  // namespace idx::cli
