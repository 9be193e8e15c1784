#pragma once

// Statistics of samples in memory.

#include <span>

#include "core/strided.hpp"
#include "idx/description.hpp"
#include "idx/view.hpp"

namespace idx {

/// What is known about the values of one channel.
struct Scan {
  Totals totals;
  Range infinite;  ///< Of the infinities alone.

  RegionRange bounds() const;
};

void include(Totals& whole, const Totals& part);

/// Adds `count` samples, whose rows have no gaps, to a scan for each component and, for a vector, one more for the
/// magnitude.
void scan_samples(const Field& field, const ConstSamples& samples, const Index3& count, std::span<Scan> channels,
                  Instructions instructions = best_instructions());

}  // namespace idx
