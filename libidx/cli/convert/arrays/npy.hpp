#pragma once

#include <memory>
#include <string>
#include <vector>

#include "convert/arrays/container.hpp"

namespace idx::cli {

/// A numpy array in versions 1 to 3 of the .npy format. It is indexed [y, x], [z, y, x] or [z, y, x, component], unless
/// one of `axes` has a letter for each index. Its dimensions are named after those letters.
std::unique_ptr<Container> open_npy(const std::string& path, const std::vector<std::string>& axes);

}  // namespace idx::cli
