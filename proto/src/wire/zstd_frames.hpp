#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace idx::wire {

/// One zstd frame with the first bytes of all values, then all their second bytes, and so on. `width` is a value's
/// size: 1, 2, 4 or 8.
std::string pack(std::span<const std::byte> values, std::size_t width = 1);

/// Throws unless the frame holds exactly as many bytes as `values`.
void unpack(const std::string& frame, std::span<std::byte> values, std::size_t width = 1);

/// For a frame of width 1 whose size is not known.
std::string unpack_at_most(const std::string& frame, std::size_t most_bytes);

}  // namespace idx::wire
