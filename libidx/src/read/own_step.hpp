#pragma once

#include <memory>
#include <string>

#include "format/header.hpp"
#include "read/step_reader.hpp"

namespace idx {

/// A step that libidx wrote. Throws ErrorCode::offline if its directory is gone, and ErrorCode::stale if the
/// catalogue has moved on. With a damaged record it still opens, so that blocks can be salvaged.
std::shared_ptr<StepReader> open_own_step(std::shared_ptr<const Header> header, Storage& storage,
                                          const std::string& header_path, const StepEntry& step);

}  // namespace idx
