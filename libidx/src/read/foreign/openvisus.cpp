#include "read/foreign/openvisus.hpp"

#include <algorithm>
#include <filesystem>

#include "codec/zfp.hpp"
#include "core/text.hpp"
#include "format/block_table.hpp"
#include "format/file_names.hpp"
#include "idx/error.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

constexpr std::uint64_t most_examined_files = 64;
constexpr std::int64_t most_examined_entries = 16384;

bool has_unreadable_zfp(const StoredField& stored) {
  return stored.compression.starts_with("zfp") && !openvisus_decodes(stored.compression);
}

bool ends_within_a_block(File& file, std::int64_t entry_count) {
  std::vector<EntryBytes> entries(entry_count);
  read_fully(file, entry_bytes, std::as_writable_bytes(std::span(entries)));
  return std::ranges::any_of(entries, [size = file.size()](const EntryBytes& bytes) {
    const BlockEntry entry = decode_entry(bytes);
    return entry.stored() && entry.offset + entry.size > size;
  });
}

/// PIDX may leave out the end of a file's last block where that lies outside the box.
std::string short_file_obstacle(const ForeignDataset& dataset) {
  const Header& header = *dataset.header;
  if (!is_from_pidx(header) || header.box.size() == header.bits.extent()) return "";
  const std::uint64_t files = last_block(header) / header.blocks_per_file + 1;
  const std::int64_t entry_count = header.blocks_per_file * std::ssize(header.fields);
  if (files > most_examined_files / header.steps->size() || entry_count > most_examined_entries ||
      header.interleave > 1) {
    return "PIDX may cut files short where the grid is no power of two, and OpenVisus then returns zeros";
  }
  const FileTemplate names(header.file_template, parent_of(dataset.path));
  for (const std::int64_t step : *header.steps) {
    const std::string start = names.prefix() + TimeTemplate(header.time_template).expand(step);
    for (std::uint64_t k = 0; k < files; ++k) {
      const auto file = open_if_present(*dataset.storage, start + names.name(k * header.blocks_per_file));
      if (file && ends_within_a_block(*file, entry_count)) return "files end within a block, which it reads as zeros";
    }
  }
  return "";
}

}  // namespace

std::string header_obstacle(const Header& header, const std::string& path) {
  if (!header.openvisus_obstacle.empty()) return header.openvisus_obstacle;
  std::error_code no_working_directory;
  const std::string whole = std::filesystem::absolute(path, no_working_directory).lexically_normal().string();
  if (whole.find('?') != std::string::npos) return "it takes the ? in the path for a query";
  const bool stray =
      parent_of(whole).find('%') != std::string::npos || FileTemplate::has_stray_percent(header.file_template);
  return stray && !header.arco ? "it takes the % in the path for a placeholder" : "";
}

std::string foreign_obstacle(const ForeignDataset& dataset) {
  const Header& header = *dataset.header;
  if (is_raw_mode(header)) return "it is in PIDX's raw mode";
  if (is_partitioned(header)) return "it has PIDX's partitions";
  if (is_chunked(header)) return "it has PIDX's chunks";
  if (std::ranges::any_of(header.fields, has_unreadable_zfp)) return "it decodes this zfp mode wrongly";
  if (!header.steps) return "the header does not list its steps";
  const std::string& names = header.file_template;
  if (!header.arco && !names.starts_with("./") && !names.starts_with('/') && !names.starts_with("$(")) {
    return "the filename template does not start with ./";
  }
  if (std::string obstacle = header_obstacle(header, dataset.path); !obstacle.empty()) return obstacle;
  try {
    return short_file_obstacle(dataset);
  } catch (const Error& error) {
    // One unreadable file must not keep the dataset from opening.
    return error.what();
  }
}

}  // namespace idx
