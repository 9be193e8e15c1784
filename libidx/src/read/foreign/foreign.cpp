#include "read/foreign/foreign.hpp"

#include <algorithm>
#include <filesystem>

#include "core/checksum.hpp"
#include "core/text.hpp"
#include "format/file_names.hpp"
#include "idx/error.hpp"
#include "read/foreign/openvisus.hpp"
#include "read/foreign/stored_files.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

/// Refuses now what would fail, or find nothing, at the first read.
void check_templates(const ForeignDataset& dataset) {
  const Header& header = *dataset.header;
  if (header.arco) return;
  const std::string text = "the filename template " + in_quotes(header.file_template);
  const FileTemplate names(header.file_template, parent_of(dataset.path));
  TimeTemplate(header.time_template).expand(0);
  if (names.name(0).empty() && (header.slot(last_block(header)) != static_cast<std::int64_t>(last_block(header)))) {
    throw Error(ErrorCode::damaged, text + " names one file, but (blocksperfile) needs several");
  }
  // OpenVisus takes any % for a placeholder, and then puts its files where the template does not say.
  if (FileTemplate::has_stray_percent(header.file_template) && !is_partitioned(header) &&
      dataset.storage->status(parent_of(names.prefix())).kind == FileKind::absent) {
    throw Error(ErrorCode::unsupported, text + " holds a % that is no placeholder such as %04x, and there is no " +
                                            parent_of(names.prefix()) + "; look where the writer put the files");
  }
}

std::vector<std::int64_t> steps_of(const ForeignDataset& dataset) {
  const Header& header = *dataset.header;
  if (header.steps) return *header.steps;
  // A partitioned dataset has no files of its own.
  const std::string start = is_partitioned(header) ? pidx_base(dataset) + "_0/" : data_prefix(dataset);
  if (!header.arco) return stored_steps(*dataset.storage, start, TimeTemplate(header.time_template));
  std::vector<std::int64_t> steps = stored_steps(*dataset.storage, start, TimeTemplate("%d/"));
  for (const std::int64_t step : stored_steps(*dataset.storage, start, TimeTemplate("_%d/"))) steps.push_back(-step);
  std::ranges::sort(steps);
  return steps;
}

StepOpener opener_for(const ForeignDataset& dataset) {
  if (is_raw_mode(*dataset.header)) return raw_steps(dataset);
  if (is_partitioned(*dataset.header)) return partitioned_steps(dataset);
  return is_chunked(*dataset.header) ? chunked_steps(dataset) : block_steps(dataset);
}

}  // namespace

bool is_from_pidx(const Header& header) { return header.other_keys.contains("(io mode)"); }

bool is_raw_mode(const Header& header) { return header.other_key("(io mode)") == "raw"; }

bool is_partitioned(const Header& header) {
  return header.other_key("(io mode)") == "l_part_idx" && header.other_keys.contains("(partition count)");
}

bool is_chunked(const Header& header) {
  const std::string_view type = header.other_key("(compression type)");
  return !type.empty() && type != "0";
}

BlockNumber last_block(const Header& header) {
  return (BlockNumber{1} << (header.bits.finest_level() - header.bits_per_block)) - 1;
}

void check_unfiltered(const StoredField& stored) {
  if (stored.filter.empty()) return;
  unsupported("field " + in_quotes(stored.field.name) + " is stored through the filter " + in_quotes(stored.filter));
}

Generation derived_generation(Storage& storage, const std::string& first_file, std::int64_t step) {
  const FileStatus status = storage.status(first_file);
  const std::array<std::int64_t, 3> facts{step, static_cast<std::int64_t>(status.size), status.modified_ns};
  return checksum(std::as_bytes(std::span(facts))) | 1;
}

std::string data_prefix(const ForeignDataset& dataset) {
  if (dataset.header->arco) return std::filesystem::path(dataset.path).replace_extension().string() + "/";
  return FileTemplate(dataset.header->file_template, parent_of(dataset.path)).prefix();
}

std::string pidx_base(const ForeignDataset& dataset) { return parent_of(data_prefix(dataset)); }

void complete_foreign_snapshot(Snapshot& snapshot, Storage& storage, const std::string& path) {
  const ForeignDataset dataset{snapshot.header, &storage, path};
  const Header& header = *snapshot.header;
  check_templates(dataset);
  if (std::ranges::none_of(header.fields, &std::string::empty, &StoredField::filter)) {
    check_unfiltered(header.fields.front());
  }
  Description& description = snapshot.description;
  for (const std::int64_t step : steps_of(dataset)) description.steps.push_back({.number = step});
  description.openvisus_obstacle = foreign_obstacle(dataset);
  if (is_chunked(header) && !is_raw_mode(header)) {
    // The template counts chunks. Six more levels lie inside them.
    description.bits = Template(header.bits.text() + "210210");
    description.bits_per_block += 6;
    description.rate = chunk_rate(header);
  }
  snapshot.open_step = [open = opener_for(dataset)](const StepEntry& step) { return open(step.number); };
}

}  // namespace idx
