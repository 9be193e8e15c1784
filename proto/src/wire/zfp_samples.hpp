#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "idx/box.hpp"
#include "idx/field.hpp"
#include "idx/v1/idx.pb.h"

namespace idx::wire {

struct Approximation {
  v1::ZfpSamples samples;
  double error = 0;  ///< The largest difference that decoding showed.
};

/// An array of `count` samples within `tolerance`. NaNs, infinities and values on which zfp misses the bound stay as
/// they are, bit for bit. Gives nothing without a tolerance, or for a single sample.
std::optional<Approximation> approximate(std::span<const std::byte> values, const Index3& count, const Field& field,
                                         double tolerance);

/// Throws unless the message holds such an array. `values` has its size.
void decode(const v1::ZfpSamples& message, const Index3& count, const Field& field, std::span<std::byte> values);

}  // namespace idx::wire
