#include "core/checksum.hpp"

#include <xxhash.h>

namespace idx {

std::uint64_t checksum(std::span<const std::byte> bytes, [[maybe_unused]] Instructions instructions) {
#ifdef IDX_HAS_AVX2_CHECKSUM
  if (instructions == Instructions::avx2) return checksum_avx2(bytes.data(), bytes.size());
#endif
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace idx
