#pragma once

#include <string>

namespace idx::query {

/// What Client::stats gave, as tables for people.
std::string stats_text(const std::string& json);

}  // namespace idx::query
