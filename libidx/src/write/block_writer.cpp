#include "write/block_writer.hpp"

#include <algorithm>
#include <cstring>

#include "core/arithmetic.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

constexpr std::int64_t page_bytes = 4096;

std::uint64_t next_page(std::uint64_t offset) { return round_up(static_cast<std::int64_t>(offset), page_bytes); }

CodecId codec_for(const Options& options, bool overhangs) {
  if (options.codec == Codec::zip) return CodecId::zip;
  // The zeros that pad a block outside the grid cost next to nothing under lz4.
  return options.codec == Codec::lz4 || overhangs ? CodecId::lz4 : CodecId::raw;
}

}  // namespace

BlockWriter::BlockWriter(const Header& header, const Options& options, Staging staging, const std::vector<int>& fields)
    : header_(header), options_(options), staging_(std::move(staging)), blocking_(header.blocking()) {
  for (const int field : fields) ranges_.try_emplace(field, header, field);
}

void BlockWriter::start_file(BlockNumber first_block) {
  finish();
  const std::string name = FileTemplate(header_.file_template, "").name(first_block);
  file_ = staging_.storage->open(staging_.directory + "/" + name, FileMode::create);
  first_block_ = first_block;
  // Other readers find a field's entries by counting, so fields that are added later must find zeros there. That
  // room stays a hole in the file.
  const std::int64_t room = std::max(header_.extension->field_room, std::ssize(header_.fields));
  end_ = entry_offset(room, 0, header_.blocks_per_file);
  table_.assign(1 + (ranges_.rbegin()->first + 1) * header_.blocks_per_file, {});
  table_[0] = encode_label({staging_.generation, first_block, static_cast<std::uint32_t>(room)});
  stored_bytes_ += table_.size() * entry_bytes;
}

void BlockWriter::finish() {
  if (!file_) return;
  const std::unique_ptr<File> file = std::move(file_);
  write_fully(*file, 0, std::as_bytes(std::span(table_)));
  if (options_.sync) file->sync();
  file->close();
}

std::span<const std::byte> BlockWriter::in_hz_order(int level, std::span<const std::byte> block) {
  if (hz_order_.first != level) hz_order_ = {level, blocking_.hz_order(level)};
  reordered_.resize(block.size());
  to_hz_order(hz_order_.second, block, reordered_);
  return reordered_;
}

std::size_t BlockWriter::seal(const Tile& tile, const Lattice& samples, std::span<const std::byte> block,
                              std::byte* out, std::uint64_t offset) {
  ranges_.at(tile.field).add_block(samples, block.data());
  BlockEntry entry{.offset = offset,
                   .codec = codec_for(options_, !header_.box.contains(samples.bounds())),
                   .row_major = options_.layout == BlockLayout::row_major};
  std::span<const std::byte> payload = entry.row_major ? block : in_hz_order(tile.level, block);
  if (entry.codec != CodecId::raw) {
    compressed_.resize(block.size() - 1);
    const std::size_t size = compressor_.compress(entry.codec, payload, compressed_);
    if (size > 0) payload = std::span(compressed_).first(size);
    if (size == 0) entry.codec = CodecId::raw;
  }
  entry.size = static_cast<std::uint32_t>(payload.size());
  const BlockNumber number = blocking_.block_of(samples.first);
  table_[entry_offset(tile.field, header_.slot(number), header_.blocks_per_file) / entry_bytes] =
      seal_entry(entry, {staging_.generation, number, static_cast<std::uint64_t>(tile.field)}, payload);
  if (payload.data() != out) std::memmove(out, payload.data(), payload.size());
  return payload.size();
}

void BlockWriter::write(const Round& round, std::span<std::byte> buffer) {
  if (!file_ || round.file != first_block_) start_file(round.file);
  const std::uint64_t start = next_page(end_);
  std::size_t size = 0;
  for (const Tile& tile : round.tiles) {
    const std::size_t sample_bytes = header_.fields[tile.field].field.sample_bytes();
    for_each_block(tile, sample_bytes, [&](const Lattice& samples, std::size_t offset) {
      size += seal(tile, samples, buffer.subspan(offset, samples.volume() * sample_bytes), &buffer[size], start + size);
    });
  }
  write_fully(*file_, start, buffer.first(size));
  end_ = start + size;
  stored_bytes_ += size;
}

}  // namespace idx
