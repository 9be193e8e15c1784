#include "write/publish/merge.hpp"

#include <algorithm>
#include <set>

#include "core/arithmetic.hpp"
#include "core/bytes.hpp"
#include "core/collectives.hpp"
#include "format/chunks.hpp"
#include "read/joined_store.hpp"
#include "read/read_job.hpp"
#include "storage/files.hpp"
#include "write/encode/block_encoder.hpp"
#include "write/output/target_directories.hpp"
#include "write/plan/job.hpp"

namespace idx {
namespace {

void check_sound(const Header& header, const StepRecord& record, const JoinedStore& store, int field,
                 const FetchedBlock& block) {
  if (block.state == FetchedBlock::State::missing || (block.state == FetchedBlock::State::stored && block.checked))
    return;
  Box region = intersect(header.blocking().region(block.number), header.box);
  if (header.samples_are_chunks) region = samples_of_chunks(region);
  throw Error(ErrorCode::damaged,
              place_text(header.fields[field].field.name, record.step.number, region, store.path(field, block.number)) +
                  " cannot be merged: " + (block.problem.empty() ? "another program has rewritten it" : block.problem));
}

/// Writes global files from the blocks of the partitions.
class FileMerger {
 public:
  FileMerger(const Header& header, const OwnFiles& files, const Output& output, std::int64_t buffer_bytes)
      : header_(header),
        whole_(header, {}, 0),
        record_(*files.record),
        store_(header, files),
        encoder_(header),
        output_(output),
        buffer_bytes_(buffer_bytes) {}

  /// Returns the bytes stored.
  std::uint64_t write(BlockNumber first_block) {
    const std::vector<BlockNumber> blocks =
        whole_.blocking().blocks_holding(intersect(whole_.file_samples(first_block), header_.box));
    const auto has_any = [&](const FieldRecord& field) {
      return std::ranges::any_of(blocks, [&](BlockNumber block) { return store_.has(field.index, block); });
    };
    if (std::ranges::none_of(record_.fields, has_any)) return 0;
    const std::string path = output_.path_of(whole_.file_name(first_block));
    remove_if_present(*output_.storage, path);
    file_ = output_.storage->open(path, FileMode::create);
    const std::uint64_t start = end_ = round_up(static_cast<std::int64_t>(table_room_end(header_)), page_bytes);
    std::vector<TableEntry> entries;
    for (const FieldRecord& field : record_.fields) {
      // One at a time, as a fetch of several would hold more memory than was allowed.
      for (const BlockNumber& block : blocks) {
        store_.fetch(field.index, {&block, 1}, scratch_, [&](const FetchedBlock& fetched) {
          if (fetched.state != FetchedBlock::State::missing) entries.push_back(add(field.index, fetched));
        });
      }
    }
    flush();
    return end_ - start + finish_block_file(*file_, output_, header_, first_block, entries);
  }

 private:
  /// Payloads are copied as they are. Only the blocks that were put together from several are encoded, losslessly.
  TableEntry add(int field, const FetchedBlock& block) {
    const StoredField& stored = header_.fields[field];
    const Blocking& blocking = whole_.blocking();
    check_sound(header_, record_, store_, field, block);
    BlockEntry entry = block.entry;
    std::span<const std::byte> payload = block.payload;
    if (payload.empty()) {
      const Box inside = part_inside(blocking.samples(block.number), header_.box);
      const Encoding encoding{codec_of(stored), stored.hz_layout ? BlockLayout::hz : BlockLayout::row_major};
      joined_.assign(block.samples.begin(), block.samples.end());
      payload =
          encoder_.encode({field, blocking, blocking.level(block.number), inside, joined_}, encoding, entry).payload;
    }
    if (std::ssize(buffer_) + std::ssize(payload) > buffer_bytes_) flush();
    entry.offset = end_ + buffer_.size();
    buffer_.insert(buffer_.end(), payload.begin(), payload.end());
    return {entry_offset(field, header_.slot(block.number), header_.blocks_per_file),
            seal_entry(entry, {output_.generation, block.number, static_cast<std::uint64_t>(field)}, payload)};
  }

  static Codec codec_of(const StoredField& stored) {
    if (stored.compression.empty()) return Codec::none;
    return stored.compression == "lz4" ? Codec::lz4 : Codec::zip;
  }

  void flush() {
    write_fully(*file_, end_, buffer_);
    end_ += buffer_.size();
    buffer_.clear();
  }

  const Header& header_;
  Partition whole_;
  const StepRecord& record_;
  JoinedStore store_;
  BlockEncoder encoder_;
  const Output& output_;
  std::int64_t buffer_bytes_;
  Scratch scratch_;
  std::unique_ptr<File> file_;
  Bytes joined_;
  Bytes buffer_;
  std::uint64_t end_ = 0;
};

/// Calls `visit` for this rank's share of the numbers 0 to P - 1. The shares lie far apart, and so on other nodes.
template <class Visit>
void for_own_share(const Partitioning& partitioning, const Communicator& communicator, const Visit& visit) {
  const std::int64_t end = divide_up((communicator.rank() + 1) * partitioning.count(), communicator.size());
  for (std::int64_t i = divide_up(communicator.rank() * partitioning.count(), communicator.size()); i < end; ++i)
    visit(i);
}

template <class Visit>
void for_own_partitions(const Header& header, const Partitioning& partitioning, const Communicator& communicator,
                        const Visit& visit) {
  for_own_share(partitioning, communicator, [&](std::int64_t p) {
    if (!partition_box(header, partitioning.digits, p).empty()) visit(Partition(header, partitioning, p));
  });
}

std::int64_t write_global_files(const Header& header, const OwnFiles& files, const Output& output,
                                std::int64_t buffer_bytes, const Communicator& communicator) {
  const Partition whole(header, {}, 0);
  const BlockNumber blocks = BlockNumber{1} << (header.bits.finest_level() - header.bits_per_block);
  FileMerger merger(header, files, output, buffer_bytes);
  std::uint64_t bytes = 0;
  for_own_share(files.record->partitioning, communicator, [&](std::int64_t file) {
    const BlockNumber first = file * header.blocks_per_file;
    if (first < blocks && !intersect(whole.file_samples(first), header.box).empty()) bytes += merger.write(first);
  });
  return static_cast<std::int64_t>(bytes);
}

/// Other readers would show a lost or cut file as zeros, so the last block of each finished file must be sound.
void check_finished_files(const Header& header, const OwnFiles& files, const Partition& partition) {
  JoinedStore store(header, files);
  Scratch scratch;
  for (const std::vector<int>& fields : files.record->field_groups()) {
    const int field = fields.back();
    for (const auto& [file, boxes] : partition.stored_by_file(*files.record->field(field)->blocks)) {
      if (!partition.global_file(file)) continue;
      const auto blocks = header.blocking().blocks_holding(boxes.back().samples);
      store.fetch(field, std::span(blocks).last(1), scratch,
                  [&](const FetchedBlock& block) { check_sound(header, *files.record, store, field, block); });
    }
  }
}

void remove_header(const Partition& partition, const Output& output) {
  remove_if_present(*output.storage,
                    output.path_of(partition_prefix(partition.number()) + std::string(partition_header_name)));
}

/// Under the local index, a partition's other files are finished global files in all but name.
void rename_finished_files(const Partition& partition, const StepRecord& record, const Output& output) {
  Storage& storage = *output.storage;
  std::set<BlockNumber> files;
  for (const std::vector<int>& fields : record.field_groups()) {
    for (const auto& [file, boxes] : partition.stored_by_file(*record.field(fields.front())->blocks))
      files.insert(file);
  }
  for (const BlockNumber file : files) {
    const std::optional<BlockNumber> global = partition.global_file(file);
    const std::string path = output.path_of(partition.file_name(file));
    if (global && storage.status(path).kind != FileKind::absent)
      storage.rename(path, output.path_of(partition.global_name(*global)));
  }
}

void remove_first_files(const Partition& partition, int digits, const Output& output) {
  const Header& header = partition.header();
  const int last_level = digits + header.bits_per_block + log2_down(header.blocks_per_file);
  FilesOnTargets files(*output.storage, output.directory);
  for (const BlockNumber file : partition.files_holding(partition.box(), last_level)) {
    if (!partition.global_file(file)) files.remove(partition.file_name(file));
  }
}

StepRecord record_to_merge(const StepDirectory& directory) {
  try {
    return directory.read_record();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::damaged) throw;
    throw error.in("its record, " + directory.path_of(record_name) + ", is damaged");
  }
}

void sync_directory(const Output& output) {
  if (output.sync) output.storage->sync_directory(output.directory);
}

void replace_record(const StepRecord& record, const Output& output) {
  sync_directory(output);
  remove_if_present(*output.storage, output.path_of(next_record_name));
  write_new_file(*output.storage, output.path_of(next_record_name), to_bytes(record_text(record)), output.sync);
  output.storage->rename(output.path_of(next_record_name), output.path_of(record_name));
}

}  // namespace

StepRecord merge_step(const Header& dataset, const StepDirectory& directory, const Output& output,
                      std::int64_t buffer_bytes, Communicator& communicator) {
  StepRecord record = parse_record(
      to_text(from_rank_zero(communicator, [&] { return to_bytes(record_text(record_to_merge(directory))); })));
  check_agreement(record, dataset);
  const Header header = block_header(dataset);
  const auto on_each_partition = [&](const auto& work) {
    all_or_none(communicator, [&] { for_own_partitions(header, record.partitioning, communicator, work); });
  };
  const auto sync = [&] {
    all_or_none(communicator, [&] {
      if (communicator.rank() == 0) sync_directory(output);
    });
  };
  if (!record.step.merged) {
    const OwnFiles files{directory, std::make_shared<StepRecord>(block_record(record)), [](int /*field*/) {}};
    // A commit has only just written them.
    if (directory.stage() == StepDirectory::committed && !record.fields.empty())
      on_each_partition([&](const Partition& partition) { check_finished_files(header, files, partition); });
    std::int64_t bytes = 0;
    all_or_none(communicator, [&] { bytes = write_global_files(header, files, output, buffer_bytes, communicator); });
    if (record.partitioning.index == PartitionIndex::local) {
      // The headers must be gone for good, lest other readers take the renamed files for blocks never written.
      on_each_partition([&](const Partition& partition) { remove_header(partition, output); });
      sync();
      on_each_partition([&](const Partition& partition) { rename_finished_files(partition, *files.record, output); });
    }
    communicator.reduce({&bytes, 1}, Reduction::sum);
    record.stored_bytes += bytes - std::exchange(record.unmerged_bytes, 0);
    record.step.merged = true;
    all_or_none(communicator, [&] {
      if (communicator.rank() == 0) replace_record(record, output);
    });
  }
  sync();
  on_each_partition(
      [&](const Partition& partition) { remove_first_files(partition, record.partitioning.digits, output); });
  sync();
  return record;
}

}  // namespace idx
