#pragma once

#include <span>

#include "idx/box.hpp"

namespace idx {

/// Zeroes all of a row-major array of `shape` but the samples `inside`.
void zero_padding(std::span<std::byte> plain, const Index3& shape, const Box& inside);

/// Writes an lz4 block that holds the samples `inside` a row-major array of `shape` as they are, and zeros for the
/// rest, which it may overwrite. The library would search the samples for repeats too, which takes several times as
/// long as writing them to a file. Returns the size, or 0 if the result does not fit `packed`.
std::size_t pack_padding(std::span<std::byte> plain, const Index3& shape, const Box& inside,
                         std::span<std::byte> packed);

}  // namespace idx
