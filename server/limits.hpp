// The server's limits. docs/server.md states them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace idx::server::limits {

inline constexpr int request_bytes = 4 << 20;
/// Reads, finds and view streams at one time.
inline constexpr std::size_t flows = 128;

/// One task of a read. Smaller ones would fetch the coarse blocks that they share too often.
inline constexpr std::int64_t piece_bytes = 8 << 20;
/// One message of a read, well under the 4 MiB that gRPC's clients take by default.
inline constexpr std::int64_t chunk_bytes = 1 << 20;

inline constexpr std::ptrdiff_t matches_per_message = 16'384;

inline constexpr std::uint64_t view_bytes = std::uint64_t{8} << 30;

}  // namespace idx::server::limits
