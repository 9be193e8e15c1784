#include "write/block_file.hpp"

#include <algorithm>

#include "storage/files.hpp"
#include "write/job.hpp"

namespace idx {

std::span<const std::byte> BlockEncoder::encode(const Blocking& blocking, int level, bool padded,
                                                std::span<const std::byte> samples, BlockEntry& entry) {
  std::span<const std::byte> payload = samples;
  entry.row_major = layout_ == BlockLayout::row_major;
  if (!entry.row_major) {
    if (order_of_.second != level || order_of_.first != blocking.bits().text()) hz_order_ = blocking.hz_order(level);
    order_of_ = {blocking.bits().text(), level};
    reordered_.resize(samples.size());
    to_hz_order(hz_order_, samples, reordered_);
    payload = reordered_;
  }
  entry.codec = CodecId::raw;
  // The zeros that pad a block outside the grid cost next to nothing under lz4.
  if (codec_ != Codec::none || padded) {
    const CodecId codec = codec_ == Codec::zip ? CodecId::zip : CodecId::lz4;
    compressed_.resize(samples.size() - 1);
    if (const std::size_t size = compressor_.compress(codec, payload, compressed_); size > 0) {
      entry.codec = codec;
      payload = std::span(compressed_).first(size);
    }
  }
  entry.size = static_cast<std::uint32_t>(payload.size());
  return payload;
}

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
