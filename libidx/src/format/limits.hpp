#pragma once

// What libidx accepts. The limits lie well above real use, and keep nonsense from costing time or memory.

#include <cstdint>

namespace idx::limits {

inline constexpr std::uint64_t header_bytes = std::uint64_t{32} << 20;
inline constexpr std::uint64_t document_bytes = std::uint64_t{128} << 20;  ///< A catalogue or a step record.
inline constexpr std::int64_t header_keys = 1000;
inline constexpr std::int64_t fields = 16384;
inline constexpr std::int64_t components = 4096;
inline constexpr std::int64_t field_name_bytes = 1024;
inline constexpr std::int64_t steps = 1'000'000;
inline constexpr std::int64_t step_number = 2'147'483'647;  ///< OpenVisus holds steps in an int.
inline constexpr std::int64_t partitions = std::int64_t{1} << 16;
inline constexpr std::int64_t bits_per_block = 26;
inline constexpr std::int64_t block_bytes = std::int64_t{512} << 20;
inline constexpr std::int64_t blocks_per_file = 2'147'483'647;
inline constexpr std::int64_t pidx_partitions = 65536;

}  // namespace idx::limits
