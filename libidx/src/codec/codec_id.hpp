#pragma once

#include <cstdint>

namespace idx {

/// The format's numbers for codecs.
enum class CodecId : std::uint8_t { raw = 0, zip = 3, jpg = 4, png = 6, lz4 = 7, zfp = 8 };

}  // namespace idx
