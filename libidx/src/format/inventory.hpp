#pragma once

// A dataset's header and catalogue, read together. Neither is the only copy of what it says: the folder holds a
// spare header, and the steps' records repeat the catalogue.

#include <optional>
#include <string>

#include "format/catalogue.hpp"
#include "format/layout.hpp"
#include "format/step_record.hpp"
#include "idx/error.hpp"

namespace idx {

struct Inventory {
  Header header;
  Catalogue catalogue;
  /// Why the steps had to be listed from their records. Empty if the catalogue is sound.
  std::string problem{};
};

/// Throws ErrorCode::damaged if the folder is not that of the header at `path`. That can also be the work of a
/// writer that replaces the dataset meanwhile.
Inventory take_inventory(Storage& storage, const std::string& path, const Folder& folder);

/// The steps whose directories hold a sound record, and with unknown_generation the rest of the `expected` ones.
std::vector<StepEntry> steps_in_folder(Storage& storage, const Folder& folder,
                                       const std::vector<std::int64_t>& expected);

/// Nothing if the directory holds no sound record.
std::optional<StepRecord> record_in(Storage& storage, const std::string& directory);

/// The header without its list of steps.
std::string spare_header_path(const Folder& folder);

/// A line for the user if the header's geometry, which no checksum covers, is not that of the spare. Otherwise empty.
std::string geometry_warning(Storage& storage, const std::string& path, const Header& header);

/// For an error about the header at `path`: adds how to restore it, if there is a spare.
Error with_header_remedy(const Error& error, Storage& storage, const std::string& path);

}  // namespace idx
