#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/vectorized.hpp"

namespace idx {

/// XXH3, 64 bits, seed 0.
std::uint64_t checksum(std::span<const std::byte> bytes, Instructions instructions = best_instructions());

inline std::uint64_t checksum(std::string_view text) { return checksum(std::as_bytes(std::span(text))); }

/// The same, for x86-64 CPUs that have AVX2. Packaged builds of xxHash stop at SSE2, which is half as fast.
std::uint64_t checksum_avx2(const void* bytes, std::size_t size);

}  // namespace idx
