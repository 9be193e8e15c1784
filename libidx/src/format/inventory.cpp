#include "format/inventory.hpp"

#include <algorithm>
#include <map>

#include "format/limits.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

/// Nothing unless the folder's spare header is sound and belongs to the dataset `id`.
std::optional<Header> spare_header(Storage& storage, const Folder& folder, std::uint64_t id) {
  try {
    Header header = read_header(storage, spare_header_path(folder));
    if (header.extension && header.extension->dataset_id == id) return header;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::io) throw;
  }
  return std::nullopt;
}

void learn_unknown_generations(Storage& storage, const Folder& folder, std::vector<StepEntry>& steps) {
  for (StepEntry& step : steps) {
    if (step.generation != unknown_generation) continue;
    const auto record = record_in(storage, folder.step_directory(step.number));
    if (record && record->step.number == step.number) step = record->step;
  }
}

}  // namespace

std::string spare_header_path(const Folder& folder) { return folder.path() + "/header.libidx"; }

std::optional<StepRecord> record_in(Storage& storage, const std::string& directory) {
  const auto file = open_if_present(storage, directory + "/" + std::string(record_name));
  if (!file) return std::nullopt;
  try {
    return parse_record(read_text(*file, limits::document_bytes));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::damaged) throw;
    return std::nullopt;
  }
}

std::vector<StepEntry> steps_in_folder(Storage& storage, const Folder& folder,
                                       const std::vector<std::int64_t>& expected) {
  std::map<std::int64_t, StepEntry> found;
  for (const std::int64_t number : expected) found[number] = {.number = number, .generation = unknown_generation};
  for (const DirectoryEntry& entry : storage.list(folder.path())) {
    if (entry.kind == FileKind::file) continue;
    const std::string directory = folder.path() + "/" + entry.name;
    const auto record = record_in(storage, directory);
    if (!record) continue;
    const StepEntry& step = record->step;
    // Only a committed step gets the usual name. Under its generation's name it may never have been committed, so
    // it only stands in for an expected step. Its record was written last, so it is whole.
    const auto known = found.find(step.number);
    const bool stands_in = known != found.end() && known->second.generation == unknown_generation &&
                           directory == folder.generation_directory(step.number, step.generation);
    if (stands_in || directory == folder.step_directory(step.number)) found[step.number] = step;
  }
  std::vector<StepEntry> steps;
  steps.reserve(found.size());
  for (const auto& [number, step] : found) steps.push_back(step);
  return steps;
}

Inventory take_inventory(Storage& storage, const std::string& path, const Folder& folder) {
  // A writer adds fields to the header before it commits steps that hold them, so the catalogue is read first.
  Inventory inventory;
  auto& [header, catalogue, problem] = inventory;
  try {
    catalogue = read_catalogue(storage, folder.catalogue());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::damaged) throw;
    problem = error.what();
  }
  header = read_header(storage, path);
  if (!header.extension) throw Error(ErrorCode::damaged, path + " has lost its key (libidx)");
  const std::uint64_t id = header.extension->dataset_id;

  if (catalogue.replaced_id == id) {
    if (auto successor = spare_header(storage, folder, catalogue.dataset_id)) header = std::move(*successor);
  }
  // An empty catalogue fits any header: a new dataset's catalogue is written before its header.
  if (!catalogue.steps.empty() && catalogue.dataset_id != header.extension->dataset_id) {
    problem = "the catalogue " + folder.catalogue() + " belongs to another dataset than " + path;
  }
  if (problem.empty()) {
    learn_unknown_generations(storage, folder, catalogue.steps);
    return inventory;
  }
  if (!spare_header(storage, folder, id)) {
    throw Error(ErrorCode::damaged, problem + "; keep the dataset's own folder beside its header");
  }
  catalogue = {.dataset_id = id,
               .steps = steps_in_folder(storage, folder, header.steps.value_or(std::vector<std::int64_t>{}))};
  problem += "; the steps were listed from their directories, and the dataset's next writer will store that list";
  return inventory;
}

std::string geometry_warning(Storage& storage, const std::string& path, const Header& header) {
  if (!header.extension) return "";
  const Folder folder(path, folder_name_in(header));
  const auto spare = spare_header(storage, folder, header.extension->dataset_id);
  if (!spare || spare->geometry == header.geometry) return "";
  return "the geometry in " + path + " is not that in its spare, " + spare_header_path(folder) +
         "; unless the header was edited on purpose, find out which of them is damaged";
}

Error with_header_remedy(const Error& error, Storage& storage, const std::string& path) {
  if (error.code() != ErrorCode::damaged && error.code() != ErrorCode::not_found) return error;
  try {
    const std::string spare = spare_header_path(Folder(path, folder_name_for(path)));
    if (storage.status(spare).kind != FileKind::file) return error;
    return {error.code(), error.what() + ("; to restore the header, copy " + spare + " to " + path)};
  } catch (const Error&) {
    return error;
  }
}

}  // namespace idx
