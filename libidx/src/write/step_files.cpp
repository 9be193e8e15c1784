#include "write/step_files.hpp"

#include <exception>

#include "core/bytes.hpp"
#include "core/stopwatch.hpp"
#include "format/layout.hpp"
#include "storage/files.hpp"
#include "write/block_writer.hpp"
#include "write/chunk_supply.hpp"
#include "write/codec_choice.hpp"

namespace idx {
namespace {

/// Under the local index, the aggregator that starts a partition's first file also writes its header.
void write_partition_headers(const Header& header, const Partitioning& partitioning, const Plan& plan,
                             const Output& output, int rank) {
  std::int64_t written = -1;
  for (const Round& round : plan.rounds) {
    if (!round.extent || round.extent->ranges_writer != rank || round.extent->partition->number() == written) continue;
    written = round.extent->partition->number();
    write_new_file(*output.storage, output.path_of(partition_prefix(written) + std::string(partition_header_name)),
                   to_bytes(partition_header_text({header, partitioning, written})), output.sync);
  }
}

}  // namespace

void write_step_files(const Header& header, const Options& options, const Job& job, const Output& output,
                      const std::vector<PatchMemory>& puts, const ChunkPlan& chunks, Exchange& exchange,
                      Communicator& communicator, StepRecord& record, CommitReport& report) {
  CommitTimes& seconds = report.seconds;
  StepRanges ranges(header, job, choose_pyramid(header, options, job), output);
  const auto open = [&](const Extent& extent) {
    return output.storage->open(output.path_of(extent.partition->file_name(extent.file)),
                                extent.shared ? FileMode::update : FileMode::create);
  };
  BlockWriter blocks(exchange.header(), options, output, open, ranges, seconds);
  std::optional<ChunkSupply> supply;
  if (header.rate > 0) supply.emplace(header, chunks, exchange.plan(), ranges).start(puts, communicator, report);
  // A rank whose write fails stays in the exchange, since the others still need its samples to reach the agreement.
  std::exception_ptr failure;
  const auto write_round = [&](const Round& round, std::span<std::byte> tiles) {
    try {
      if (!failure) blocks.write(round, tiles);
    } catch (...) {
      failure = std::current_exception();
    }
  };
  exchange.run([&](const Piece& piece) { return supply ? supply->next() : puts[piece.source]; }, write_round, seconds);
  all_or_none(communicator, [&] {
    for (const PatchMemory& put : puts) put.check_supply();
    if (failure) std::rethrow_exception(failure);
    if (supply) supply->finish();
    blocks.finish();
    if (record.partitioning.digits > 0 && record.partitioning.index == PartitionIndex::local) {
      write_partition_headers(header, record.partitioning, exchange.plan(), output, communicator.rank());
    }
  });
  blocks.finish_shared_files(communicator);

  timed(seconds.publish, [&] {
    record.fields = ranges.store(communicator);
    report.largest_errors =
        record_errors(header, options, job.fields, supply ? supply->errors() : blocks.errors(), communicator, record);
    std::array bytes{static_cast<std::int64_t>(blocks.stored_bytes() + ranges.stored_bytes()),
                     static_cast<std::int64_t>(blocks.unmerged_bytes())};
    communicator.reduce(bytes, Reduction::sum);
    record.stored_bytes = bytes[0];
    record.unmerged_bytes = bytes[1];
    record.box = header.box;
    record.bits = header.bits;
    record.bits_per_block = header.bits_per_block;
    record.blocks_per_file = header.blocks_per_file;
    record.pyramid = ranges.shape();
    all_or_none(communicator, [&] {
      if (communicator.rank() != 0) return;
      write_new_file(*output.storage, output.path_of(record_name), to_bytes(record_text(record)), output.sync);
    });
  });
}

}  // namespace idx
