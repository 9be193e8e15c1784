#include "read/foreign/foreign.hpp"

#include <algorithm>

#include "core/checksum.hpp"
#include "core/text.hpp"
#include "format/file_names.hpp"
#include "idx/error.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

/// For a header that leaves its steps open: those whose directories are there.
std::vector<std::int64_t> steps_on_disk(const Header& header, Storage& storage, const std::string& path) {
  const TimeTemplate time(header.arco ? "%d/" : header.time_template);
  const std::string prefix = header.arco ? path.substr(0, path.rfind('.')) + "/"
                                         : FileTemplate(header.file_template, parent_of(path)).prefix();
  const std::string directory = parent_of(prefix);
  std::vector<std::int64_t> steps;
  if (storage.status(directory).kind != FileKind::directory) return steps;
  for (const DirectoryEntry& entry : storage.list(directory)) {
    const std::string_view name = entry.name;
    const auto end = name.find_last_of("0123456789") + 1;
    for (std::size_t length = 1; length <= std::min<std::size_t>(end, 10); ++length) {
      const auto step = parse_integer(name.substr(end - length, length));
      if (step && (name_of(prefix) + time.expand(*step)).starts_with(entry.name + "/")) steps.push_back(*step);
    }
  }
  std::ranges::sort(steps);
  steps.erase(std::ranges::unique(steps).begin(), steps.end());
  return steps;
}

bool has_unreadable_zfp(const StoredField& stored) {
  const auto parts = split(stored.compression, '-');
  return parts[0] == "zfp" && (parts.size() == 1 || (parts.size() == 3 && parts[1] != parts[2]));
}

std::string obstacle(const Header& header) {
  if (header.other_key("(io mode)") == "raw") return "it is in PIDX's raw mode";
  if (header.other_keys.contains("(partition count)")) return "it has PIDX's partitions";
  if (is_chunked(header)) return "it has PIDX's chunks";
  if (std::ranges::any_of(header.fields, has_unreadable_zfp)) return "it decodes this zfp mode wrongly";
  if (!header.steps) return "the header does not list its steps";
  if (!header.arco && !header.file_template.starts_with("./") && !header.file_template.starts_with('/') &&
      !header.file_template.starts_with("$(")) {
    return "the filename template does not start with ./";
  }
  if (header.other_keys.contains("(io mode)") && header.box.size() != header.bits.extent()) {
    return "PIDX may cut files short where the grid is no power of two, and OpenVisus then returns zeros";
  }
  return "";
}

StepOpener opener_for(const ForeignDataset& dataset) {
  if (dataset.header->other_key("(io mode)") == "raw") return raw_steps(dataset);
  if (dataset.header->other_key("(io mode)") == "l_part_idx" &&
      dataset.header->other_keys.contains("(partition count)")) {
    return partitioned_steps(dataset);
  }
  return is_chunked(*dataset.header) ? chunked_steps(dataset) : block_steps(dataset);
}

}  // namespace

bool is_chunked(const Header& header) {
  const std::string_view type = header.other_key("(compression type)");
  return !type.empty() && type != "0";
}

Generation derived_generation(Storage& storage, const std::string& first_file, std::int64_t step) {
  const FileStatus status = storage.status(first_file);
  const std::array<std::int64_t, 3> facts{step, static_cast<std::int64_t>(status.size), status.modified_ns};
  return checksum(std::as_bytes(std::span(facts))) | 1;
}

std::string pidx_base(const ForeignDataset& dataset) {
  const std::string& text = dataset.header->file_template;
  return parent_of(FileTemplate(text, parent_of(dataset.path)).prefix());
}

void complete_foreign_snapshot(Snapshot& snapshot, Storage& storage, const std::string& path) {
  const Header& header = *snapshot.header;
  Description& description = snapshot.description;
  if (!header.arco) {
    // Bad templates are refused now, and not at the first read.
    FileTemplate(header.file_template, "").name(0);
    TimeTemplate(header.time_template).expand(0);
  }
  for (const std::int64_t step : header.steps ? *header.steps : steps_on_disk(header, storage, path)) {
    description.steps.push_back({.number = step});
  }
  description.openvisus_obstacle = obstacle(header);
  if (is_chunked(header) && header.other_key("(io mode)") != "raw") {
    // The template counts chunks. Six more levels lie inside them.
    description.bits = Template(header.bits.text() + "210210");
    description.bits_per_block += 6;
  }
  snapshot.open_step = [open = opener_for({snapshot.header, &storage, path})](const StepEntry& step) {
    return open(step.number);
  };
}

}  // namespace idx
