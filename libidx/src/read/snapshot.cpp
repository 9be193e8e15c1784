#include "read/snapshot.hpp"

#include <algorithm>

#include "format/catalogue.hpp"
#include "format/layout.hpp"
#include "idx/error.hpp"
#include "read/foreign/foreign.hpp"
#include "read/own_step.hpp"

namespace idx {
namespace {

constexpr int most_tries = 20;

std::string catalogue_path(const Header& header, const std::string& path) {
  return Folder(path, folder_name_in(header)).catalogue();
}

std::string header_stamp(Storage& storage, const std::string& path) {
  const FileStatus status = storage.status(path);
  return std::to_string(status.size) + " " + std::to_string(status.modified_ns);
}

Description describe_header(const Header& header) {
  Description description{.box = header.box,
                          .bits = header.bits,
                          .geometry = header.geometry,
                          .bits_per_block = header.bits_per_block,
                          .blocks_per_file = header.blocks_per_file};
  for (const StoredField& stored : header.fields) description.fields.push_back(stored.field);
  return description;
}

std::string own_obstacle(const Header& header) {
  if (header.fields.back().alias.empty()) {
    return "it sees only the first " + std::to_string(header.extension->field_room) + " fields";
  }
  return header.bits.extent()[1] == 1 && header.bits.extent()[2] == 1 ? "it needs a template with two or three axes"
                                                                      : "";
}

/// Null if a writer got in between.
std::shared_ptr<Snapshot> try_own(Storage& storage, const std::string& path, const std::string& catalogue_file) {
  // A writer adds fields to the header before it commits steps that hold them, so the catalogue is read first.
  const std::string stamp = catalogue_stamp(storage, catalogue_file);
  Catalogue catalogue = read_catalogue(storage, catalogue_file);
  const auto header = std::make_shared<const Header>(read_header(storage, path));
  if (!header->extension) return nullptr;
  try {
    check_catalogue(catalogue, *header, catalogue_file);
  } catch (const Error&) {
    if (stamp == catalogue_stamp(storage, catalogue_file)) throw;
    return nullptr;
  }
  auto snapshot = std::make_shared<Snapshot>(
      Snapshot{.header = header,
               .description = describe_header(*header),
               .open_step = [header, &storage,
                             path](const StepEntry& step) { return open_own_step(header, storage, path, step); },
               .stamp = stamp});
  snapshot->description.steps = std::move(catalogue.steps);
  snapshot->description.format_version = format_version;
  snapshot->description.openvisus_obstacle = own_obstacle(*header);
  return snapshot;
}

}  // namespace

std::shared_ptr<const Snapshot> load_snapshot(Storage& storage, const std::string& path) {
  for (int tries = 0; tries < most_tries; ++tries) {
    const std::string stamp = header_stamp(storage, path);
    const auto header = std::make_shared<const Header>(read_header(storage, path));
    if (header->extension) {
      if (auto snapshot = try_own(storage, path, catalogue_path(*header, path))) return snapshot;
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
  if (header.extension) return snapshot.stamp == catalogue_stamp(storage, catalogue_path(header, path));
  return header.steps && snapshot.stamp == header_stamp(storage, path);
}

}  // namespace idx
