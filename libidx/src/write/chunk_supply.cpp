#include "write/chunk_supply.hpp"

#include <algorithm>

#include "core/bytes.hpp"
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
  ChunkEncoder encoder(header_, put.field, ranges_.collector(chunks_.extents.at(partition), put.field));
  errors_[put.field] = std::max(errors_[put.field], encoder.encode(piece.samples, put.held, out));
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
