#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "format/header.hpp"
#include "idx/storage.hpp"

namespace idx {

/// The list of committed steps. Replacing its file is what commits or removes a step.
struct Catalogue {
  std::uint64_t dataset_id = 0;
  std::vector<StepEntry> steps{};  ///< In rising order.
};

/// Null if there is no such step.
const StepEntry* find_step(const std::vector<StepEntry>& steps, std::int64_t number);

std::string catalogue_text(const Catalogue& catalogue);

/// Throws ErrorCode::damaged, naming the file, if it is absent or unsound.
Catalogue read_catalogue(Storage& storage, const std::string& path);

/// Throws ErrorCode::damaged if the catalogue at `path` lists another dataset's steps. An empty one fits any header:
/// that is the stage between a dataset and its replacement.
void check_catalogue(const Catalogue& catalogue, const Header& header, const std::string& path);

/// The first bytes of the file, which change whenever any of it does. Modification times are too coarse for that.
/// Empty if the file is absent.
std::string catalogue_stamp(Storage& storage, const std::string& path);

}  // namespace idx
