#include "write/output/block_file.hpp"

#include <algorithm>

#include "storage/files.hpp"
#include "write/plan/job.hpp"

namespace idx {

namespace {

/// Longer runs of blank entries, as in the tables of sparse steps, stay holes.
constexpr std::uint64_t most_blank_bytes = std::uint64_t{64} << 10;

}  // namespace

std::uint64_t finish_block_file(File& file, const Output& output, const Header& header, std::uint64_t label,
                                std::span<const TableEntry> entries) {
  std::vector<TableEntry> all(entries.begin(), entries.end());
  all.push_back({0, encode_label({output.generation, label, static_cast<std::uint32_t>(table_fields(header))})});
  std::ranges::sort(all, {}, &TableEntry::offset);
  std::uint64_t written = 0;
  for (auto first = all.begin(), end = first; first != all.end(); first = end) {
    for (++end; end != all.end() && end->offset - end[-1].offset <= most_blank_bytes;) ++end;
    std::vector<EntryBytes> run((end[-1].offset - first->offset) / entry_bytes + 1);
    for (const TableEntry& entry : std::span(first, end))
      run[(entry.offset - first->offset) / entry_bytes] = entry.bytes;
    write_fully(file, first->offset, std::as_bytes(std::span(run)));
    written += run.size() * entry_bytes;
  }
  if (output.sync) file.sync();
  file.close();
  return written;
}

}  // namespace idx
