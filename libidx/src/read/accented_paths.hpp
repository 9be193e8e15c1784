#pragma once

#include <string>

#include "idx/storage.hpp"

namespace idx {

/// Throws if `path` is absent only because a name in it stores its accents in another way than the name on disk does,
/// as after a copy from macOS. The two look the same, and absent files would pass for samples that were never written.
void check_accents(Storage& storage, std::string path);

}  // namespace idx
