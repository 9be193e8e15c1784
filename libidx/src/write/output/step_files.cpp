#include "write/output/step_files.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "core/stopwatch.hpp"
#include "format/layout.hpp"
#include "storage/files.hpp"
#include "write/encode/chunk_supply.hpp"
#include "write/encode/codec_choice.hpp"

namespace idx {

StepFiles::StepFiles(const StepPlan& plan, const Output& output, Communicator& communicator,
                     std::optional<WritingThread> thread, StepRecord& record, CommitReport& report)
    : plan_(plan),
      output_(output),
      communicator_(communicator),
      thread_(thread),
      record_(record),
      report_(report),
      ranges_(plan.header, plan.job, choose_pyramid(plan.header, plan.options, plan.job), output),
      places_(plan.options, output, communicator),
      blocks_(
          plan.block_header(), plan.options, output, [this](const Extent& extent) { return places_.open(extent); },
          ranges_, writing_) {}

template <class Work>
void StepFiles::write(const Work& work) {
  try {
    if (!failure_) places_.attend(work);
  } catch (...) {
    failure_ = std::current_exception();
  }
}

void StepFiles::take(const Round& round, std::span<std::byte> tiles) {
  const auto write_round = [this, &round](std::span<std::byte> bytes) { write([&] { blocks_.write(round, bytes); }); };
  if (!thread_) return write_round(tiles);
  timed(report_.seconds.stage, [&] {
    const std::size_t size = round.tiles.back().offset + bytes_of(round.tiles.back(), plan_.block_header());
    if (size > thread_->staging.limit()) return thread_->worker.add([&] { write_round(tiles); }).wait();
    const Staging::Room room = thread_->staging.take(size);
    std::ranges::copy(tiles.first(size), room->begin());
    written_ = thread_->worker.add([write_round, room] { write_round(*room); });
  });
}

/// Under the local index, the aggregator that starts a partition's first file also writes its header.
void StepFiles::write_partition_headers() {
  const Partitioning& partitioning = record_.partitioning;
  if (partitioning.digits == 0 || partitioning.index != PartitionIndex::local) return;
  std::int64_t written = -1;
  for (const Round& round : plan_.rounds.rounds) {
    const Extent* extent = round.extent.get();
    if (extent == nullptr || extent->ranges_writer != extent->aggregator || extent->partition->number() == written)
      continue;
    written = extent->partition->number();
    write_new_file(*output_.storage, output_.path_of(partition_prefix(written) + std::string(partition_header_name)),
                   to_bytes(partition_header_text({plan_.header, partitioning, written})), output_.sync);
  }
}

void StepFiles::end_writing() {
  write([&] {
    blocks_.finish();
    write_partition_headers();
  });
}

void StepFiles::exchange(const std::vector<PatchMemory>& puts, Exchange& exchange, const std::string& absolute_folder,
                         const TargetCosts& costs) {
  timed(report_.seconds.write,
        [&] { places_.begin(record_.step, absolute_folder, costs, thread_.has_value(), report_.warnings); });
  std::optional<ChunkSupply> supply;
  if (plan_.header.rate > 0)
    supply.emplace(plan_.header, plan_.chunks, plan_.rounds, ranges_).start(puts, communicator_, report_);
  const std::exception_ptr failure =
      exchange.run([&](const Piece& piece) { return supply ? supply->next() : puts[piece.source]; },
                   [this](const Round& round, std::span<std::byte> tiles) { take(round, tiles); }, report_.seconds);
  all_or_none(communicator_, [&] {
    // Even after a failure, since an open file holds its place on a target.
    if (thread_) {
      written_ = thread_->worker.add([this] { end_writing(); });
    } else {
      end_writing();
    }
    if (failure) std::rethrow_exception(failure);
    for (const PatchMemory& put : puts) put.check_supply();
    if (!supply) return;
    supply->finish();
    chunk_errors_ = supply->errors();
  });
}

void StepFiles::wait() const {
  if (written_.valid()) written_.wait();
}

void StepFiles::write_record() {
  const Header& header = plan_.header;
  record_.fields = ranges_.store(communicator_);
  report_.largest_errors = record_errors(header, plan_.options, plan_.job.fields,
                                         chunk_errors_.value_or(blocks_.errors()), communicator_, record_);
  std::array bytes{static_cast<std::int64_t>(blocks_.stored_bytes() + ranges_.stored_bytes()),
                   static_cast<std::int64_t>(blocks_.unmerged_bytes())};
  communicator_.reduce(bytes, Reduction::sum);
  record_.stored_bytes = bytes[0];
  record_.unmerged_bytes = bytes[1];
  record_.box = header.box;
  record_.bits = header.bits;
  record_.bits_per_block = header.bits_per_block;
  record_.blocks_per_file = header.blocks_per_file;
  record_.pyramid = ranges_.shape();
  all_or_none(communicator_, [&] {
    places_.sync();
    if (communicator_.rank() != 0) return;
    write_new_file(*output_.storage, output_.path_of(record_name), to_bytes(record_text(record_)), output_.sync);
  });
}

void StepFiles::finish(TargetCosts& costs) {
  wait();
  all_or_none(communicator_, [&] {
    if (failure_) std::rethrow_exception(failure_);
  });
  blocks_.finish_shared_files(communicator_);
  places_.end_turns(costs);
  report_.seconds.encode += writing_.encode;
  report_.seconds.write += writing_.write;
  timed(report_.seconds.publish, [&] { write_record(); });
}

void StepFiles::give_up(TargetCosts& costs) {
  wait();
  places_.end_turns(costs);
  // The step's directory is deleted next, and no rank's thread may still be creating files in it.
  communicator_.minimum(0);
}

}  // namespace idx
