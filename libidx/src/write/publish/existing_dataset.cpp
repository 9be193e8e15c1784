#include "write/publish/existing_dataset.hpp"

#include <ranges>

#include "storage/files.hpp"

namespace idx {
namespace {

bool exists(Storage& storage, const std::string& path) { return storage.status(path).kind != FileKind::absent; }

bool has_own_folder(Storage& storage, const std::string& path) {
  const Folder folder(path, folder_name_for(path));
  return exists(storage, folder.catalogue()) || exists(storage, spare_header_path(folder)) ||
         exists(storage, folder.lock());
}

/// A writer would give its steps the layout of an edited header, and no header would fit them all.
void check_fits_latest_step(Storage& storage, const std::string& path, const Folder& folder, const Inventory& found) {
  for (const StepEntry& step : found.catalogue.steps | std::views::reverse) {
    const auto record = record_in(storage, folder.step_directory(step.number));
    if (!record || record->step.generation != step.generation) continue;
    try {
      return check_agreement(*record, found.header);
    } catch (const Error& error) {
      throw error.in(path + " does not fit its step " + std::to_string(step.number));
    }
  }
}

Inventory inventory_to_change(Storage& storage, const std::string& path, const Header& header) {
  if (!header.extension) {
    throw Error(ErrorCode::unsupported,
                path + " was written by other software, and libidx changes only its own datasets; choose another name");
  }
  // A copy of a header still points to the original's data.
  const Folder folder(path, folder_name_in(header));
  const std::string original = folder.path() + ".idx";
  if (original != path && exists(storage, original)) {
    throw Error(ErrorCode::already_exists, path + " shares its data with " + original + "; write to that one");
  }
  Inventory found = take_inventory(storage, path, folder);
  check_fits_latest_step(storage, path, folder, found);
  return found;
}

/// Throws if a header beside `path`, as after a renaming, uses the folder.
void check_unclaimed(Storage& storage, const std::string& path, const Folder& folder) {
  for (const DirectoryEntry& entry : storage.list(parent_of(path))) {
    if (!entry.name.ends_with(".idx") || entry.name == name_of(path)) continue;
    const std::string other = parent_of(path) + "/" + entry.name;
    try {
      const Header header = read_header(storage, other);
      if (!header.extension || folder_name_in(header) != name_of(folder.path())) continue;
    } catch (const Error&) {
      continue;  // Other people's headers need not be readable.
    }
    throw Error(ErrorCode::already_exists, folder.path() + " holds the steps of " + other + "; choose another name");
  }
}

}  // namespace

std::optional<Inventory> existing_dataset(Storage& storage, const std::string& path, OnExisting existing) {
  if (!exists(storage, path)) return std::nullopt;
  if (existing == OnExisting::error) {
    throw Error(ErrorCode::already_exists, path + " exists already; choose another name, or ask to overwrite it");
  }
  std::optional<Header> header;
  try {
    header = read_header(storage, path);
    return inventory_to_change(storage, path, *header);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::damaged) throw;
    // A file that is no header may be anybody's, unless our folder stands beside it.
    if (existing == OnExisting::replace && (header || has_own_folder(storage, path))) return std::nullopt;
    throw with_header_remedy(error, storage, path);
  }
}

std::string folder_name_to_write(Storage& storage, const std::string& path, OnExisting existing) {
  if (const auto found = existing_dataset(storage, path, existing)) return folder_name_in(found->header);
  std::string name = folder_name_for(path);
  // As when the program `sim` writes sim.idx.
  if (const std::string folder = Folder(path, name).path(); storage.status(folder).kind == FileKind::file) {
    throw Error(ErrorCode::already_exists,
                path + " needs the folder " + folder + " for its steps, but that is a file; choose another name");
  }
  if (exists(storage, path) || !exists(storage, parent_of(path))) return name;
  for (const DirectoryEntry& entry : storage.list(parent_of(path))) {
    if (entry.name != name_of(path) || entry.kind != FileKind::link) continue;
    throw Error(ErrorCode::already_exists, path + " is a link that leads nowhere; remove it, or choose another name");
  }
  return name;
}

Catalogue catalogue_without_header(Storage& storage, const std::string& path, const Folder& folder,
                                   OnExisting existing) {
  Catalogue catalogue;
  try {
    catalogue = read_catalogue(storage, folder.catalogue());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::damaged) throw;
    catalogue.steps = steps_in_folder(storage, folder, {});
  }
  if (catalogue.steps.empty()) return catalogue;
  check_unclaimed(storage, path, folder);
  if (existing == OnExisting::replace) return catalogue;
  throw Error(ErrorCode::already_exists, folder.path() + " holds the steps of a dataset whose header is gone; copy " +
                                             spare_header_path(folder) + " to " + path +
                                             " to get it back, or ask to overwrite it");
}

}  // namespace idx
