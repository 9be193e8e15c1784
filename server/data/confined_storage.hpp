#pragma once

#include <filesystem>
#include <memory>

#include "idx/storage.hpp"

namespace idx::server {

/// Reads from `inner` what lies below `root`, a canonical path. All writing fails with ErrorCode::io, and so does
/// any path that, with its links followed, leads elsewhere.
std::shared_ptr<Storage> confined_storage(std::filesystem::path root, std::shared_ptr<Storage> inner);

}  // namespace idx::server
