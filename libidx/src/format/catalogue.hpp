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
  /// The dataset that this one has just replaced, whose header may still be in place. 0 if there is none.
  std::uint64_t replaced_id = 0;
};

/// Marks a step that was offline or damaged when a lost catalogue was rebuilt. Its record tells, once it is back.
inline constexpr Generation unknown_generation = 1;

/// Null if there is no such step.
const StepEntry* find_step(const std::vector<StepEntry>& steps, std::int64_t number);

std::string catalogue_text(const Catalogue& catalogue);

/// Throws ErrorCode::damaged, naming the file, if it is absent or unsound.
Catalogue read_catalogue(Storage& storage, const std::string& path);

/// Whether the catalogue at `path` says that this generation of the step has been replaced or removed.
bool is_superseded(Storage& storage, const std::string& path, const StepEntry& step);

/// The first bytes of the file, which change whenever any of it does. Modification times are too coarse for that.
/// Empty if the file is absent.
std::string catalogue_stamp(Storage& storage, const std::string& path);

}  // namespace idx
