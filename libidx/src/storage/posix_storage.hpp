#pragma once

#include <memory>
#include <string>

#include "idx/storage.hpp"

namespace idx {

/// Empty if it has been deleted.
std::string working_directory();

/// `path`, starting at `directory` if it is relative. An empty one stays empty.
std::string starting_at(const std::string& directory, const std::string& path);

/// For the operating system's files, a storage whose relative paths start at the present working directory wherever
/// the program goes. Its messages have the paths as given. Any other is returned as it is, as its paths may be keys.
std::shared_ptr<Storage> anchored(std::shared_ptr<Storage> storage);

}  // namespace idx
