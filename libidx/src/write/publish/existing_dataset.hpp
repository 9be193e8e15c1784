#pragma once

// What a writer finds at its path, and whether it may change that. Nothing here writes.

#include <optional>
#include <string>

#include "format/inventory.hpp"
#include "idx/writer.hpp"

namespace idx {

/// Nothing if there is no header, or if `existing` is `replace` and the dataset is ours but damaged. Throws if the
/// writer must leave the path alone.
std::optional<Inventory> existing_dataset(Storage& storage, const std::string& path, OnExisting existing);

/// The folder of the existing dataset, or else the one that goes with the header's name.
std::string folder_name_to_write(Storage& storage, const std::string& path, OnExisting existing);

/// What the folder holds where existing_dataset gives nothing. Throws if those are steps that must not be dropped.
Catalogue catalogue_without_header(Storage& storage, const std::string& path, const Folder& folder,
                                   OnExisting existing);

}  // namespace idx
