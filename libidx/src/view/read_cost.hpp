#pragma once

// What reading a lattice costs, from the template alone. Strides are powers of two, and samples their multiples.

#include "idx/view.hpp"

namespace idx {

int finest_level_in(const Template& bits, const Lattice& samples);

/// How many samples the levels that a read goes through hold, for each one that it wants. `samples` spans the
/// dataset. Axes on which it has a single sample are left out: no stride changes their cost.
double read_amplification(const Description& description, const Lattice& samples);

/// About how many samples the blocks under a slice's brick hold. Bricks that share a block each count their part of
/// it, so the figures of neighbours add up.
double stored_samples_under(const Description& description, const PlannedBrick& brick, int slice_axis);

}  // namespace idx
