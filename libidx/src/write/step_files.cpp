#include "write/step_files.hpp"

#include <exception>
#include <optional>

#include "core/bytes.hpp"
#include "core/collectives.hpp"
#include "format/layout.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

void write_blocks(BlockWriter& blocks, const std::vector<PatchMemory>& memory, Exchange& exchange,
                  Communicator& communicator) {
  // A rank whose write fails stays in the exchange, since the others still need its samples to reach the agreement.
  std::exception_ptr failure;
  exchange.run(memory, [&](const Round& round, std::span<std::byte> tiles) {
    try {
      if (!failure) blocks.write(round, tiles);
    } catch (...) {
      failure = std::current_exception();
    }
  });
  all_or_none(communicator, [&] {
    if (failure) std::rethrow_exception(failure);
    blocks.finish();
  });
}

/// Merges the aggregators' ranges into rank 0's, and returns the bytes that all have stored.
std::uint64_t gather_ranges(BlockWriter& blocks, Communicator& communicator) {
  Bytes own;
  all_or_none(communicator, [&] {
    if (communicator.rank() == 0 || blocks.stored_bytes() == 0) return;
    append(own, blocks.stored_bytes());
    for (const auto& [field, collector] : blocks.ranges()) {
      const Bytes ranges = collector.serialize();
      append(own, std::uint64_t{ranges.size()});
      own.insert(own.end(), ranges.begin(), ranges.end());
    }
  });
  std::uint64_t stored_bytes = blocks.stored_bytes();
  gather_in_turn(communicator, own, [&](std::span<const std::byte> bytes) {
    stored_bytes += take<std::uint64_t>(bytes);
    for (auto& [field, collector] : blocks.ranges()) {
      const auto size = take<std::uint64_t>(bytes);
      collector.merge(bytes.first(size));
      bytes = bytes.subspan(size);
    }
  });
  return stored_bytes;
}

void write_summary(const Header& header, const Staging& staging, BlockWriter& blocks, StepRecord& record, bool sync) {
  record.box = header.box;
  record.bits = header.bits;
  record.bits_per_block = header.bits_per_block;
  record.blocks_per_file = header.blocks_per_file;
  record.pyramid = PyramidShape::of(header.bits);
  Bytes ranges;
  for (const auto& [field, collector] : blocks.ranges()) record.fields.push_back(collector.finish(ranges));
  record.stored_bytes += ranges.size();
  const std::string prefix = staging.directory + "/";
  write_new_file(*staging.storage, prefix + std::string(ranges_name), ranges, sync);
  write_new_file(*staging.storage, prefix + std::string(record_name), to_bytes(record_text(record)), sync);
}

}  // namespace

std::uint64_t write_step_files(const Header& header, const Options& options, const Staging& staging, StepRecord record,
                               const Patches& patches, const std::vector<PatchMemory>& memory, Exchange& exchange,
                               Communicator& communicator) {
  std::optional<BlockWriter> blocks;
  all_or_none(communicator, [&] { blocks.emplace(header, options, staging, patches.fields()); });
  write_blocks(*blocks, memory, exchange, communicator);
  record.stored_bytes = gather_ranges(*blocks, communicator);
  all_or_none(communicator, [&] {
    if (communicator.rank() == 0) write_summary(header, staging, *blocks, record, options.sync);
  });
  return record.stored_bytes;
}

}  // namespace idx
