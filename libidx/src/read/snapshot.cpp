#include "read/snapshot.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "format/file_names.hpp"
#include "format/inventory.hpp"
#include "idx/error.hpp"
#include "read/accented_paths.hpp"
#include "read/foreign/foreign.hpp"
#include "read/foreign/openvisus.hpp"
#include "read/own_step.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

constexpr int most_tries = 20;

std::string file_stamp(Storage& storage, const std::string& path) {
  const FileStatus status = storage.status(path);
  return std::to_string(status.size) + " " + std::to_string(status.modified_ns);
}

Description describe_header(const Header& header) {
  Description description{.box = header.box,
                          .bits = header.bits,
                          .geometry = header.geometry,
                          .bits_per_block = header.bits_per_block,
                          .blocks_per_file = header.blocks_per_file,
                          .refinement_ratios = header.refinement_ratios,
                          .rate = header.rate};
  for (const StoredField& stored : header.fields) description.fields.push_back(stored.field);
  return description;
}

std::string own_obstacle(const Header& header, const std::string& path, const std::vector<StepEntry>& steps) {
  if (header.rate > 0) return "it cannot decode zfp chunks";
  for (const StoredField& stored : header.fields) {
    if (stored.tolerance == 0 || stored.field.components == 1) continue;
    return "it cannot decode zfp blocks of vectors, as field " + in_quotes(stored.field.name) + " has";
  }
  if (!std::ranges::all_of(steps, &StepEntry::merged)) return "it does not see the unmerged steps; run idx merge";
  if (header.fields.back().alias.empty()) {
    return "it sees only the first " + std::to_string(header.extension->field_room) + " fields";
  }
  return header.bits.extent()[1] == 1 && header.bits.extent()[2] == 1 ? "it needs a template with two or three axes"
                                                                      : header_obstacle(header, path);
}

void check_folder_accents(const Header& header, Storage& storage, const std::string& path) {
  if (std::ranges::all_of(header.file_template, [](unsigned char byte) { return byte < 0x80; })) return;
  try {
    check_accents(storage, parent_of(FileTemplate(header.file_template, parent_of(path)).prefix()));
  } catch (const Error& error) {
    throw error.in(path);
  }
}

Header read_header_or_advise(Storage& storage, const std::string& path) {
  check_accents(storage, path);
  try {
    return read_header(storage, path);
  } catch (const Error& error) {
    throw with_header_remedy(error, storage, path);
  }
}

/// A mended catalogue can start with the same bytes as the damaged one.
std::string own_stamp(Storage& storage, const Folder& folder, bool damaged) {
  return catalogue_stamp(storage, folder.catalogue()) + (damaged ? file_stamp(storage, folder.catalogue()) : "");
}

/// Null if a writer got in between.
std::shared_ptr<Snapshot> try_own(Storage& storage, const std::string& path, const Folder& folder,
                                  const std::string& header_stamp) {
  const std::string stamp = own_stamp(storage, folder, false);
  const auto disturbed = [&] {
    return stamp != own_stamp(storage, folder, false) || header_stamp != file_stamp(storage, path);
  };
  Inventory inventory;
  try {
    inventory = take_inventory(storage, path, folder);
  } catch (const Error&) {
    if (disturbed()) return nullptr;
    throw;
  }
  const bool damaged = !inventory.problem.empty();
  const std::string full_stamp = stamp + (damaged ? file_stamp(storage, folder.catalogue()) : "");
  if (damaged && disturbed()) return nullptr;

  const auto header = std::make_shared<const Header>(std::move(inventory.header));
  const auto open_step = [header, &storage, path](const StepEntry& step) {
    try {
      return open_own_step(header, storage, path, step);
    } catch (const Error& error) {
      throw with_header_remedy(error, storage, path);
    }
  };
  auto snapshot = std::make_shared<Snapshot>(
      Snapshot{header, describe_header(*header), open_step, full_stamp, std::move(inventory.problem), header_stamp});
  snapshot->description.steps = std::move(inventory.catalogue.steps);
  snapshot->description.format_version = format_version;
  snapshot->description.openvisus_obstacle = own_obstacle(*header, path, snapshot->description.steps);
  return snapshot;
}

}  // namespace

std::shared_ptr<const Snapshot> load_snapshot(Storage& storage, const std::string& path) {
  for (int tries = 0; tries < most_tries; ++tries) {
    const std::string stamp = file_stamp(storage, path);
    const auto header = std::make_shared<const Header>(read_header_or_advise(storage, path));
    check_folder_accents(*header, storage, path);
    if (header->extension) {
      if (auto snapshot = try_own(storage, path, Folder(path, folder_name_in(*header)), stamp)) return snapshot;
      continue;
    }
    auto snapshot =
        std::make_shared<Snapshot>(Snapshot{.header = header, .description = describe_header(*header), .stamp = stamp});
    try {
      complete_foreign_snapshot(*snapshot, storage, path);
    } catch (const Error& error) {
      throw error.in(path);
    }
    return snapshot;
  }
  throw Error(ErrorCode::stale, path + " keeps being replaced; try again");
}

bool is_current(const Snapshot& snapshot, Storage& storage, const std::string& path) {
  const Header& header = *snapshot.header;
  if (!header.extension) return header.steps && snapshot.stamp == file_stamp(storage, path);
  return snapshot.header_stamp == file_stamp(storage, path) &&
         snapshot.stamp == own_stamp(storage, Folder(path, folder_name_in(header)), !snapshot.damage.empty());
}

}  // namespace idx
