#pragma once

#include <memory>
#include <string>

#include "convert/input.hpp"

namespace idx::cli {

/// A numpy array [y, x], [z, y, x] or [z, y, x, component], in versions 1 to 3 of the .npy format.
std::unique_ptr<Input> open_npy(const std::string& path);

}  // namespace idx::cli
