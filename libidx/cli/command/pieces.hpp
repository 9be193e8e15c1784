#pragma once

// Cutting an array that may not fit in memory into pieces that do. Positions count the array's samples from 0.

#include <cstdint>
#include <functional>

#include "idx/box.hpp"

namespace idx::command {

/// The size of pieces with at most `most_samples`, or one. They are long in x, and where the limit allows, cut at
/// multiples of 64 samples: two pieces then share no block of the finest levels, which hold nearly all the data.
Index3 piece_shape(const Index3& count, std::int64_t most_samples);

/// Visits the parts of `box` between the multiples of `shape`. Its corners are not negative.
void for_each_cut(const Box& box, const Index3& shape, const std::function<void(const Box&)>& visit);

/// Visits the pieces of `whole`. The cuts are aligned in the dataset, wherever `whole` starts.
void for_each_piece(const Lattice& whole, const Index3& shape, const std::function<void(const Box&)>& visit);

/// Visits the runs of `piece` that are contiguous in an array of `count` samples with x fastest. Gives where each
/// starts in the array, where in the piece, and its length.
void for_each_run(const Index3& count, const Box& piece,
                  const std::function<void(std::int64_t, std::int64_t, std::int64_t)>& visit);

}  // namespace idx::command
