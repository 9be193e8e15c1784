#include "write/block_file.hpp"

#include <algorithm>

#include "storage/files.hpp"
#include "write/job.hpp"

namespace idx {

std::uint64_t finish_block_file(File& file, const Output& output, const Header& header, std::uint64_t label,
                                std::span<const TableEntry> entries) {
  std::uint64_t last = 0;
  for (const TableEntry& entry : entries) last = std::max(last, entry.offset);
  std::vector<EntryBytes> table(last / entry_bytes + 1);
  table[0] = encode_label({output.generation, label, static_cast<std::uint32_t>(table_fields(header))});
  for (const TableEntry& entry : entries) table[entry.offset / entry_bytes] = entry.bytes;
  write_fully(file, 0, std::as_bytes(std::span(table)));
  if (output.sync) file.sync();
  file.close();
  return table.size() * entry_bytes;
}

}  // namespace idx
