#include "write/output/block_writer.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/bytes.hpp"
#include "core/collectives.hpp"
#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "storage/files.hpp"
#include "write/encode/codec_choice.hpp"

namespace idx {

BlockWriter::BlockWriter(const Header& header, const Options& options, const Output& output, Open open,
                         StepRanges& ranges, CommitTimes& seconds)
    : header_(header),
      options_(options),
      output_(output),
      open_(std::move(open)),
      ranges_(ranges),
      seconds_(seconds),
      errors_(header.fields.size()) {}

void BlockWriter::count(const Extent& extent, std::uint64_t bytes) {
  stored_bytes_ += bytes;
  if (!extent.partition->global_file(extent.file)) unmerged_bytes_ += bytes;
}

void BlockWriter::start(const std::shared_ptr<const Extent>& extent) {
  finish();
  extent_ = extent;
  while (std::ssize(slots_) < extent->blocks_at_once) slots_.push_back({BlockEncoder(header_)});
  end_ = extent->offset;
  timed(seconds_.write, [&] { file_ = open_(*extent); });
}

void BlockWriter::finish() {
  if (!file_) return;
  const std::unique_ptr<File> file = std::move(file_);
  timed(seconds_.write, [&] {
    if (!extent_->shared) {
      return count(*extent_,
                   finish_block_file(*file, output_, header_, extent_->partition->label(extent_->file), entries_));
    }
    if (output_.sync) file->sync();
    file->close();
    shared_.emplace_back(extent_, entries_);
  });
  entries_.clear();
}

void BlockWriter::finish_shared_files(Communicator& communicator) {
  std::map<std::uint64_t, std::vector<TableEntry>> tables;  // By label.
  exchange_mail(
      communicator,
      [&](Mail& mail) {
        for (const auto& [extent, entries] : shared_) {
          append(mail[extent->table_writer], extent->partition->label(extent->file));
          append_list(mail[extent->table_writer], entries);
        }
      },
      [&](std::span<const std::byte>& bytes) {
        std::vector<TableEntry>& table = tables[take<std::uint64_t>(bytes)];
        std::ranges::copy(take_all<TableEntry>(take_list(bytes)), std::back_inserter(table));
      });
  all_or_none(communicator, [&] {
    for (const auto& own : shared_) {
      const Extent& extent = *own.first;
      const auto table = tables.extract(extent.partition->label(extent.file));
      if (!table) continue;
      timed(seconds_.write, [&] {
        const auto file = open_(extent);
        count(extent, finish_block_file(*file, output_, header_, table.key(), table.mapped()));
      });
    }
  });
}

Encoding BlockWriter::encoding_of(int field, BlockNumber block) const {
  // Chunks come compressed, and lie in PIDX's order.
  if (header_.samples_are_chunks) return {Codec::none, BlockLayout::hz};
  const Codec codec = codec_of(options_, header_.fields[field].field.name).codec;
  const Partition& partition = *extent_->partition;
  // A merge takes mixed blocks apart, and must not change their values. And other readers would decode a flat
  // partition of the local index with two axes, but the merged step with three.
  const bool must_be_exact = partition.identity(block) >> 63 != 0 ||
                             (options_.index == PartitionIndex::local && partition.header().axes() != header_.axes());
  return {codec == Codec::zfp_tolerance && must_be_exact ? Codec::zip : codec, options_.layout};
}

void BlockWriter::encode(Slot& slot) const {
  const Partition& partition = *extent_->partition;
  const Tile& tile = *slot.tile;
  const PlainBlock block{tile.field, partition.blocking(), tile.level, part_inside(slot.samples, partition.box()),
                         slot.plain};
  slot.encoded =
      slot.encoder.encode(block, encoding_of(tile.field, partition.block_of(slot.samples.first)), slot.entry);
}

std::size_t BlockWriter::seal(Slot& slot, std::byte* out, std::uint64_t offset) {
  const Partition& partition = *extent_->partition;
  const Tile& tile = *slot.tile;
  const BlockNumber number = partition.block_of(slot.samples.first);
  const auto& [payload, values, error] = slot.encoded;
  slot.entry.offset = offset;
  errors_[tile.field] = std::max(errors_[tile.field], error);
  // The ranges of chunks are taken where they are compressed.
  if (!header_.samples_are_chunks)
    ranges_.collector(*extent_, tile.field).add_block(slot.samples, values.data(), partition.box());
  const BlockIdentity identity{output_.generation, partition.identity(number), static_cast<std::uint64_t>(tile.field)};
  entries_.push_back({entry_offset(tile.field, header_.slot(number), header_.blocks_per_file),
                      seal_entry(slot.entry, identity, payload)});
  if (payload.data() != out) std::memmove(out, payload.data(), payload.size());
  return payload.size();
}

std::size_t BlockWriter::seal_round(const Round& round, std::span<std::byte> buffer, std::uint64_t offset) {
  const bool compresses = options_.codec != Codec::none || !options_.field_codecs.empty();
  const int threads = compresses && !header_.samples_are_chunks ? options_.threads : 1;
  std::size_t size = 0;
  std::size_t filled = 0;
  // Blocks are sealed in order, so that the bytes do not depend on the threads.
  const auto empty_slots = [&] {
    parallel_for(filled, threads, [&](std::size_t i, int /*worker*/) { encode(slots_[i]); });
    for (Slot& slot : std::span(slots_).first(std::exchange(filled, 0)))
      size += seal(slot, &buffer[size], offset + size);
  };
  for (const Tile& tile : round.tiles) {
    const std::size_t sample_bytes = header_.fields[tile.field].field.sample_bytes();
    for_each_block(tile, sample_bytes, [&](const Lattice& samples, std::size_t at) {
      Slot& slot = slots_[filled++];
      slot.tile = &tile;
      slot.samples = samples;
      slot.plain = buffer.subspan(at, samples.volume() * sample_bytes);
      if (filled == slots_.size()) empty_slots();
    });
  }
  empty_slots();
  return size;
}

void BlockWriter::write(const Round& round, std::span<std::byte> buffer) {
  if (round.extent != extent_) start(round.extent);
  const std::uint64_t offset = round_up(static_cast<std::int64_t>(end_), page_bytes);
  std::size_t size = 0;
  timed(seconds_.encode, [&] { size = seal_round(round, buffer, offset); });
  timed(seconds_.write, [&] {
    write_fully(*file_, offset, buffer.first(size));
    // The disk then works while the next round is encoded.
    if (output_.sync) file_->start_sync(offset, size);
  });
  end_ = offset + size;
  count(*extent_, size);
}

}  // namespace idx
