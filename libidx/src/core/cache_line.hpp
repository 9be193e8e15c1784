#pragma once

#include <cstdint>

namespace idx {

/// Where lines are longer, as on some Arm processors, this only costs a little speed.
constexpr std::int64_t cache_line_bytes = 64;

}  // namespace idx
