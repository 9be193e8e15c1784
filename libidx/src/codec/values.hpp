#pragma once

// What the lossy codecs ask about values of a floating-point type.

#include <cstddef>
#include <span>

#include "core/strided.hpp"
#include "idx/field.hpp"

namespace idx {

bool all_finite(ScalarType type, std::span<const std::byte> values, Instructions instructions = best_instructions());

/// The most by which a value differs between the `count` samples at two places that have the same steps, and no gaps
/// in their rows. Infinite if a value is not finite.
double largest_difference(const Field& field, const ConstSamples& one, const std::byte* other, const Index3& count,
                          Instructions instructions = best_instructions());

}  // namespace idx
