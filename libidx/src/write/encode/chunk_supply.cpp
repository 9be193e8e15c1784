#include "write/encode/chunk_supply.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/bytes.hpp"
#include "core/parallel.hpp"
#include "core/parts.hpp"
#include "core/stopwatch.hpp"
#include "format/chunks.hpp"

namespace idx {

ChunkSupply::ChunkSupply(const Header& header, const ChunkPlan& chunks, const Plan& plan, StepRanges& ranges)
    : header_(header), chunks_(chunks), ranges_(ranges), errors_(header.fields.size()) {
  const auto add = [&](const std::vector<Piece>& pieces) {
    for (const Piece& piece : pieces) {
      if (piece.source >= 0) pieces_.push_back(&piece);
    }
  };
  for (const Round& round : plan.rounds) {
    for (const Message& message : round.sends) add(message.pieces);
    add(round.own);
  }
}

Field ChunkSupply::stored_field(const Piece& piece) const {
  const int components = header_.fields[puts_[piece.source].field].field.components;
  return {
      .name = "", .type = ScalarType::uint8, .components = components * static_cast<int>(bytes_at_rate(header_.rate))};
}

void ChunkSupply::borrow(const std::vector<PatchMemory>& puts, Communicator& communicator, CommitReport& report) {
  const auto lend = [&](Mail& mail) {
    puts_.resize(puts.size());
    for (const Loan& loan : chunks_.loans) {
      puts_[loan.from].field = loan.field;
      if (loan.to_rank == communicator.rank()) {
        puts_[loan.to].held.push_back({loan.box, puts[loan.from]});
        continue;
      }
      Bytes samples(loan.box.volume() * header_.fields[loan.field].field.sample_bytes());
      report.message_bytes += puts[loan.from].pack(lattice_in(loan.box), samples.data());
      append(mail[loan.to_rank], loan);
      append_list(mail[loan.to_rank], samples);
    }
    report.messages += std::ssize(mail);
  };
  exchange_mail(communicator, lend, [&](std::span<const std::byte>& bytes) {
    const auto loan = take<Loan>(bytes);
    const Bytes& samples = borrowed_.emplace_back(to_bytes(take_list(bytes)));
    report.buffer_bytes += samples.size();
    puts_.at(loan.to).held.push_back(
        {loan.box, PatchMemory(header_.fields[loan.field].field, lattice_in(loan.box), samples.data())});
  });
}

void ChunkSupply::start(const std::vector<PatchMemory>& puts, Communicator& communicator, CommitReport& report) {
  timed(report.seconds.restructure, [&] { borrow(puts, communicator, report); });
  // Most mistakes show here, before anything is written.
  all_or_none(communicator, [&] {
    std::size_t all = 0;
    std::size_t largest = 0;
    for (const Piece* piece : pieces_) {
      all += bytes_of(*piece);
      largest = std::max(largest, bytes_of(*piece));
    }
    buffer_.resize(std::clamp(chunks_.buffer_bytes, largest, all));
    report.buffer_bytes += buffer_.size();
    timed(report.seconds.encode, [&] { fill_buffer(); });
    finish();
  });
}

void ChunkSupply::compress(const Piece& piece, std::byte* out) {
  const Put& put = puts_[piece.source];
  const std::int64_t partition =
      partitions_meeting(header_.bits, chunks_.partition_digits, nth_chunk(piece.samples, 0)).front();
  const Extent& extent = chunks_.extents.at(partition);
  RangeCollector& ranges = ranges_.collector(extent, put.field);
  const Box bounds = samples_of_chunks(piece.samples.bounds());
  std::vector<HeldSamples> near;
  std::ranges::copy_if(put.held, std::back_inserter(near),
                       [&](const HeldSamples& source) { return !intersect(source.box, bounds).empty(); });
  std::vector<ChunkEncoder> encoders;
  while (std::ssize(encoders) < extent.blocks_at_once) encoders.emplace_back(header_, put.field);

  std::size_t filled = 0;
  const auto empty_encoders = [&] {
    parallel_for(filled, chunks_.threads, [&](std::size_t i, int /*worker*/) { encoders[i].compress(); });
    for (const ChunkEncoder& encoder : std::span(encoders).first(std::exchange(filled, 0)))
      errors_[put.field] = std::max(errors_[put.field], encoder.finish(ranges));
  };
  const Samples all = dense(out, piece.samples.count, stored_field(piece).sample_bytes());
  for_each_part(piece.samples, encoders.front().batch_size(), [&](const Lattice& batch) {
    encoders[filled++].gather(batch, near, all.select(piece.samples, batch));
    if (filled == encoders.size()) empty_encoders();
  });
  empty_encoders();
}

void ChunkSupply::fill_buffer() {
  next_offset_ = 0;
  for (std::size_t used = 0; end_of_buffered_ < pieces_.size(); ++end_of_buffered_) {
    const Piece& piece = *pieces_[end_of_buffered_];
    if (used + bytes_of(piece) > buffer_.size()) break;
    try {
      if (!failure_) compress(piece, &buffer_[used]);
    } catch (...) {
      failure_ = std::current_exception();
    }
    used += bytes_of(piece);
  }
}

PatchMemory ChunkSupply::next() {
  if (next_piece_ == end_of_buffered_) fill_buffer();
  const Piece& piece = *pieces_[next_piece_++];
  return {stored_field(piece), piece.samples, &buffer_[std::exchange(next_offset_, next_offset_ + bytes_of(piece))]};
}

void ChunkSupply::finish() const {
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace idx
