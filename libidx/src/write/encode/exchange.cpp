// No rank can wait for ever. A rank posts all of a round's receives before it waits for anything in that round, so
// the ranks in the earliest unfinished round wait only for ranks that are in that round too, and have posted.

#include "write/encode/exchange.hpp"

#include <algorithm>
#include <utility>

#include "core/stopwatch.hpp"

namespace idx {

Exchange::Exchange(const Header& header, const Plan& plan, Communicator& communicator)
    : header_(header),
      plan_(plan),
      communicator_(communicator),
      boxes_(plan_.box_bytes),
      tiles_(plan_.tile_bytes),
      received_(plan_.receive_bytes),
      sent_(plan_.send_bytes) {
  for (const Tile& box : plan_.boxes)
    box_memory_.emplace_back(header.fields[box.field].field, box.samples, &boxes_.bytes()[box.offset]);
}

void Exchange::start_receives(const Round& round) {
  std::size_t used = 0;
  for (const Message& message : round.receives) {
    communicator_.start_receive(received_.bytes().subspan(used, message.bytes), message.rank);
    used += message.bytes;
  }
}

void Exchange::start_sends(const Round& round, const Puts& puts) {
  std::size_t used = 0;
  for (const Message& message : round.sends) {
    if (used + message.bytes > sent_.bytes().size()) {
      communicator_.finish_sends();
      used = 0;
    }
    const auto bytes = sent_.bytes().subspan(used, message.bytes);
    attempt([&] {
      std::byte* out = bytes.data();
      for (const Piece& piece : message.pieces) out += source(piece, puts).pack(piece.samples, out);
    });
    used += message.bytes;
    communicator_.start_send(bytes, message.rank);
  }
}

void Exchange::clear_tiles(const Round& round) {
  for (const Tile& tile : round.tiles)
    std::ranges::fill(tiles_.bytes().subspan(tile.offset, bytes_of(tile, header_)), std::byte{});
}

void Exchange::deposit(const Round& round, const Piece& piece, const PatchMemory& memory) {
  const Tile& tile = round.tiles[piece.tile];
  memory.deposit(piece.samples, tile, &(round.restructures ? boxes_ : tiles_).bytes()[tile.offset]);
}

void Exchange::deposit_received(const Round& round) {
  const std::byte* next = received_.bytes().data();
  for (const Message& message : round.receives) {
    for (const Piece& piece : message.pieces) {
      const Field& field = header_.fields[round.tiles[piece.tile].field].field;
      deposit(round, piece, PatchMemory(field, piece.samples, next));
      next += piece.samples.volume() * field.sample_bytes();
    }
  }
}

void Exchange::fill_tiles(const Round& round, const Puts& puts, double& exchanging, double& copying) {
  timed(exchanging, [&] {
    start_receives(round);
    start_sends(round, puts);
  });
  timed(copying, [&] {
    attempt([&] {
      if (round.extent && round.extent->has_gaps) clear_tiles(round);
      for (const Piece& piece : round.own) deposit(round, piece, source(piece, puts));
    });
  });
  // MPI may move data only while a rank is inside it, so sends are finished before the slow write.
  timed(exchanging, [&] {
    communicator_.finish_receives();
    communicator_.finish_sends();
  });
  timed(copying, [&] { attempt([&] { deposit_received(round); }); });
}

std::exception_ptr Exchange::run(const Puts& puts, const Take& take, CommitTimes& seconds) {
  for (const Round& round : plan_.rounds) {
    fill_tiles(round, puts, round.restructures ? seconds.restructure : seconds.exchange,
               round.restructures ? seconds.restructure : seconds.encode);
    if (round.extent) attempt([&] { take(round, tiles_.bytes()); });
  }
  return std::exchange(failure_, {});
}

}  // namespace idx
