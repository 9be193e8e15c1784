// The input is a frozen dataset's name on a line, a header, a zero byte, and the dataset's first file of blocks. With
// no header, the dataset is libidx's own, and the blocks get checksums that fit.

#include <algorithm>
#include <cstring>

#include "format/block_table.hpp"
#include "fuzz/datasets.hpp"

namespace idx::fuzz {
namespace {

std::string first_file(const std::string& name) { return frozen_step_directory(name) + "0000.bin"; }

EntryBytes entry_at(const std::string& file, std::size_t index) {
  EntryBytes entry{};
  std::memcpy(entry.data(), &file[index * entry_bytes], entry_bytes);
  return entry;
}

void set_entry(std::string& file, std::size_t index, const EntryBytes& entry) {
  std::memcpy(&file[index * entry_bytes], entry.data(), entry_bytes);
}

/// The label and the entries of the fields that there are.
std::size_t table_entries(const Description& dataset) { return 1 + dataset.fields.size() * dataset.blocks_per_file; }

/// Moves each block's offset down by `shift`, and seals it as it then is. Entries with no seal stay so.
void seal(std::string& file, const Description& dataset, std::uint64_t shift = 0) {
  const std::size_t slots = dataset.blocks_per_file;
  for (std::size_t i = 1; i < std::min(table_entries(dataset), file.size() / entry_bytes); ++i) {
    if (!is_sealed(entry_at(file, i))) continue;
    BlockEntry entry = decode_entry(entry_at(file, i));
    entry.offset -= shift;
    if (entry.offset > file.size()) continue;
    const std::string_view payload = std::string_view(file).substr(entry.offset, entry.size);
    const BlockIdentity identity{dataset.steps.front().generation, (i - 1) % slots, (i - 1) / slots};
    set_entry(file, i, seal_entry(entry, identity, std::as_bytes(std::span(payload))));
  }
}

bool run(std::string_view input) {
  const auto found = frozen_datasets().find(take_until(input, '\n'));
  if (found == frozen_datasets().end()) return false;
  const auto& [name, dataset] = *found;
  const std::string header(take_until(input, '\0'));
  std::string file(input);
  if (!header.empty()) return use_dataset("input.idx", {{"input.idx", header}, {first_file(name), file}});
  seal(file, dataset);
  return use_dataset(name + ".idx", {{first_file(name), file}});
}

/// Without the table's room for further fields, where most mutations would be lost.
std::string packed_file(const std::string& name) {
  const Description& dataset = frozen_datasets().at(name);
  std::string file = content_of(frozen_folder() / first_file(name));
  FileLabel label = decode_label(entry_at(file, 0)).value();
  const std::size_t room = (label.table_fields - dataset.fields.size()) * dataset.blocks_per_file * entry_bytes;
  label.table_fields = dataset.fields.size();
  set_entry(file, 0, encode_label(label));
  file.erase(table_entries(dataset) * entry_bytes, room);
  seal(file, dataset, room);
  return file;
}

std::vector<std::string> seeds() {
  std::vector<std::string> inputs;
  const auto add = [&](const std::string& name, const std::string& header) {
    inputs.push_back(name + "\n" + header + '\0' + packed_file(name));
  };
  for (const char* name : {"plain", "zip_hz", "zfp_blocks", "zfp_chunks", "regions"}) add(name, "");
  for (const char* name : {"plain", "zip_hz"}) add(name, as_foreign(frozen_header(name)));
  // Other programs have no zfp for vectors, or order them otherwise.
  for (const char* name : {"zfp_blocks", "zfp_chunks"}) {
    std::string header = as_foreign(frozen_header(name));
    const std::size_t vector = header.find("\n+ ");
    add(name, header.erase(vector, header.find("\n(", vector) - vector));
  }
  return inputs;
}

}  // namespace

Target blocks_target() { return {run, seeds}; }

}  // namespace idx::fuzz
