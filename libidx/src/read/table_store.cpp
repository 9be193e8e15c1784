#include "read/table_store.hpp"

#include <algorithm>

#include "idx/error.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

using State = FetchedBlock::State;

/// Neighbouring blocks are fetched with one request, as long as it is likely to stay in cache.
constexpr std::uint64_t most_run_bytes = std::uint64_t{1} << 20;
constexpr std::uint64_t most_gap_bytes = 4096;

FetchedBlock damaged(BlockNumber block, const std::string& problem) {
  return {.number = block, .state = State::damaged, .problem = problem};
}

/// The message of the exception being handled if it is about damage. Any other is thrown on.
std::string damage_or_rethrow() {
  const Error error = current_error();
  if (error.code() != ErrorCode::damaged) throw;
  return error.what();
}

}  // namespace

TableStore::TableStore(const Header& header, Storage& storage, const std::string& header_path, std::int64_t step,
                       std::optional<int> axes)
    : header_(header),
      storage_(storage),
      names_(header.file_template, parent_of(header_path)),
      directory_(names_.prefix() + TimeTemplate(header.time_template).expand(step)),
      decoder_(header, axes.value_or(header.axes())) {}

std::string TableStore::path(int /*field*/, BlockNumber block) const { return directory_ + file_name(block); }

TableStore::OpenFile TableStore::open(BlockNumber first_block) {
  OpenFile opened{.file = open_if_present(storage_, path(0, first_block))};
  if (opened.file) opened.size = opened.file->size();
  return opened;
}

std::shared_ptr<const TableStore::OpenFile> TableStore::file_of(BlockNumber block) {
  const BlockNumber first = header_.file_of(block);
  return files_.find_or_make(first, [&] { return std::make_shared<OpenFile>(open(first)); });
}

std::vector<EntryBytes> TableStore::read_entries(const OpenFile& file, int field, std::int64_t first,
                                                 std::int64_t last) const {
  std::vector<EntryBytes> entries(last - first + 1);
  if (!file.file || field >= file.table_fields.value_or(field + 1)) return entries;
  const auto bytes = std::as_writable_bytes(std::span(entries));
  if (read_fully(*file.file, entry_offset(field, first, header_.blocks_per_file), bytes) < bytes.size()) {
    throw Error(ErrorCode::damaged, "the file is cut short within its block table");
  }
  return entries;
}

bool TableStore::has(int field, BlockNumber block) {
  if (const auto known = expected(field, block)) return *known;
  try {
    const BlockEntry entry =
        decode_entry(read_entries(*file_of(block), field, header_.slot(block), header_.slot(block))[0]);
    return entry.stored();
  } catch (...) {
    damage_or_rethrow();
    return true;
  }
}

std::vector<TableStore::Located> TableStore::locate(int field, const OpenFile& file,
                                                    std::span<const BlockNumber> blocks,
                                                    std::vector<FetchedBlock>& absent) const {
  const std::int64_t first_slot = header_.slot(blocks.front());
  const std::vector<EntryBytes> entries = read_entries(file, field, first_slot, header_.slot(blocks.back()));
  const std::uint64_t table_end = entry_offset(field + 1, 0, header_.blocks_per_file);
  std::vector<Located> located;
  for (const BlockNumber block : blocks) {
    const EntryBytes& bytes = entries[header_.slot(block) - first_slot];
    const BlockEntry entry = decode_entry(bytes);
    if (!entry.stored()) {
      absent.push_back(expected(field, block) ? damaged(block, "its entry in the block table is blank")
                                              : FetchedBlock{.number = block, .state = State::missing});
    } else if (entry.offset < table_end || entry.size > decoder_.most_stored_bytes(field)) {
      absent.push_back(damaged(block, "its entry in the block table is impossible"));
    } else if (entry.offset >= file.size) {
      absent.push_back(damaged(block, "the file ends before it"));
    } else {
      located.push_back({block, bytes, entry});
    }
  }
  std::ranges::sort(located, {}, [](const Located& block) { return block.entry.offset; });
  return located;
}

void TableStore::fetch_run(int field, const OpenFile& file, std::span<const Located> run, Scratch& scratch,
                           const Sink& sink) {
  const std::uint64_t start = run.front().entry.offset;
  const std::size_t size = run.back().entry.offset + run.back().entry.size - start;
  const auto is_plain = [](const Located& block) { return block.entry.codec == CodecId::raw && block.entry.row_major; };
  std::span<std::byte> bytes;
  if (size == run.size() * decoder_.block_bytes(field) && std::ranges::all_of(run, is_plain))
    bytes = scratch.shelf.take_for(start, size);
  if (bytes.empty()) bytes = scratch.stored.take_for(start, size);
  const std::size_t present = read_fully(*file.file, start, bytes);
  std::ranges::fill(bytes.subspan(present), std::byte{});
  for (const auto& [number, entry_words, entry] : run) {
    FetchedBlock fetched{.number = number, .stored_bytes = entry.size};
    try {
      const std::size_t at = entry.offset - start;
      // PIDX leaves out the end of a file's last block where it lies outside the box.
      if (at + entry.size > present &&
          (header_.extension || !decoder_.box_ends_within(field, number, entry, present - std::min(at, present)))) {
        throw Error(ErrorCode::damaged, "the file ends within it");
      }
      fetched.payload = bytes.subspan(at, entry.size);
      fetched.entry = entry;
      fetched.checked = check(field, number, entry_words, fetched.payload);
      fetched.samples = decoder_.decode(field, number, entry, fetched.payload, scratch);
    } catch (...) {
      fetched = damaged(number, damage_or_rethrow());
    }
    sink(fetched);
  }
}

void TableStore::fetch(int field, std::span<const BlockNumber> blocks, Scratch& scratch, const Sink& sink) {
  std::vector<BlockNumber> wanted;
  for (const BlockNumber block : blocks) {
    if (expected(field, block).value_or(true)) {
      wanted.push_back(block);
    } else {
      sink({.number = block, .state = State::missing});
    }
  }
  if (wanted.empty()) return;

  std::shared_ptr<const OpenFile> file;
  std::vector<FetchedBlock> absent;
  std::vector<Located> located;
  try {
    file = file_of(wanted.front());
    located = locate(field, *file, wanted, absent);
  } catch (...) {
    const std::string problem = damage_or_rethrow();
    for (const BlockNumber block : wanted) absent.push_back(damaged(block, problem));
  }
  for (const FetchedBlock& block : absent) sink(block);

  for (auto first = located.begin(), end = first; first != located.end(); first = end) {
    const auto follows = [&](const BlockEntry& before, const BlockEntry& entry) {
      return entry.offset - (before.offset + before.size) <= most_gap_bytes &&
             entry.offset + entry.size - first->entry.offset <= most_run_bytes;
    };
    for (++end; end != located.end() && follows(std::prev(end)->entry, end->entry);) ++end;
    fetch_run(field, *file, {first, end}, scratch, sink);
  }
}

}  // namespace idx
