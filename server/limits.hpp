// The limits that no option changes. docs/server.md states them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace idx::server::limits {

inline constexpr int request_bytes = 4 << 20;
/// A plan or a brick that is larger travels in fragments, since gRPC's clients take 4 MiB by default.
inline constexpr std::size_t view_response_bytes = 3 << 20;

/// Of one task. Protobuf's sizes and MPI's counts end at 2 GiB.
inline constexpr std::size_t result_bytes = 1 << 30;

/// One task of a read. Smaller ones would fetch the coarse blocks that they share too often.
inline constexpr std::int64_t piece_bytes = 8 << 20;
/// One message of a read.
inline constexpr std::int64_t chunk_bytes = 1 << 20;

inline constexpr std::uint64_t view_bytes = std::uint64_t{8} << 30;
inline constexpr std::int64_t credit_bytes = 64 << 20;

}  // namespace idx::server::limits
