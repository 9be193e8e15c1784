#include "core/checksum.hpp"

#include <xxhash.h>

namespace idx {

std::uint64_t checksum(std::span<const std::byte> bytes) {
#ifdef IDX_HAS_AVX2_CHECKSUM
  if (__builtin_cpu_supports("avx2")) return checksum_avx2(bytes.data(), bytes.size());
#endif
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace idx
