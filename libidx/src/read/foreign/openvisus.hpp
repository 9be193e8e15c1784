#pragma once

// Whether OpenVisus reads a dataset correctly. Each answer is a reason why it does not, or empty.

#include <string>

#include "read/foreign/foreign.hpp"

namespace idx {

/// What the header's text and its place speak against, whoever wrote it.
std::string header_obstacle(const Header& header, const std::string& path);

/// For another writer's dataset. It looks into a bounded number of files, and where that is not enough, says no.
std::string foreign_obstacle(const ForeignDataset& dataset);

}  // namespace idx
