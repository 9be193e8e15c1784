#pragma once

#include <string>

#include "idx/storage.hpp"

namespace idx {

/// The path beside which a dataset's files lie. That is `path` itself, unless it is a symbolic link to a header that
/// has its files beside it. Stores such as git-annex link every file into a pool, and there the link's place counts.
std::string follow_header_link(Storage& storage, const std::string& path);

}  // namespace idx
