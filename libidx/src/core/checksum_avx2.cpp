// Compiled with -mavx2. It must call no inline function that other files share, lest they get this file's copy.

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/checksum.hpp"

namespace idx {

std::uint64_t checksum_avx2(const void* bytes, std::size_t size) { return XXH3_64bits(bytes, size); }

}  // namespace idx
