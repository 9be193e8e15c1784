// No rank can wait for ever. A rank posts all of a round's receives before it waits for anything in that round, so
// the ranks in the earliest unfinished round wait only for ranks that are in that round too, and have posted.

#include "write/exchange.hpp"

#include <algorithm>
#include <cstring>

#include "write/block_writer.hpp"

namespace idx {

Exchange::Exchange(const Header& header, const Patches& patches, Plan plan, Communicator& communicator)
    : header_(header),
      plan_(std::move(plan)),
      communicator_(communicator),
      first_own_patch_(static_cast<int>(std::ranges::lower_bound(patches.all(), communicator.rank(), {}, &Patch::rank) -
                                        patches.all().begin())),
      tiles_(plan_.tile_bytes),
      received_(plan_.receive_bytes),
      sent_(plan_.send_bytes) {}

void Exchange::start_receives(const Round& round) {
  std::size_t used = 0;
  for (const Message& message : round.receives) {
    communicator_.start_receive(std::span(received_).subspan(used, message.bytes), message.rank);
    used += message.bytes;
  }
}

void Exchange::start_sends(const Round& round, const std::vector<PatchMemory>& memory) {
  std::size_t used = 0;
  for (const Message& message : round.sends) {
    if (used + message.bytes > sent_.size()) {
      communicator_.finish_sends();
      used = 0;
    }
    const auto bytes = std::span(sent_).subspan(used, message.bytes);
    for (const Piece& piece : message.pieces)
      used += memory[piece.patch - first_own_patch_].pack(piece.samples, &sent_[used]);
    communicator_.start_send(bytes, message.rank);
  }
}

void Exchange::clear_padding(const Round& round) {
  for (const Tile& tile : round.tiles) {
    if (header_.box.contains(tile.samples.bounds())) continue;
    const std::size_t sample_bytes = header_.fields[tile.field].field.sample_bytes();
    for_each_block(tile, sample_bytes, [&](const Lattice& samples, std::size_t offset) {
      if (!header_.box.contains(samples.bounds())) std::memset(&tiles_[offset], 0, samples.volume() * sample_bytes);
    });
  }
}

void Exchange::deposit(const Round& round, const Piece& piece, const PatchMemory& memory) {
  const Tile& tile = round.tiles[piece.tile];
  memory.deposit(piece.samples, tile, &tiles_[tile.offset]);
}

void Exchange::deposit_received(const Round& round) {
  const std::byte* next = received_.data();
  for (const Message& message : round.receives) {
    for (const Piece& piece : message.pieces) {
      const Field& field = header_.fields[round.tiles[piece.tile].field].field;
      deposit(round, piece, PatchMemory(field, piece.samples, next));
      next += piece.samples.volume() * field.sample_bytes();
    }
  }
}

void Exchange::run(const std::vector<PatchMemory>& memory,
                   const std::function<void(const Round&, std::span<std::byte>)>& take) {
  for (const Round& round : plan_.rounds) {
    start_receives(round);
    start_sends(round, memory);
    clear_padding(round);
    for (const Piece& piece : round.own) deposit(round, piece, memory[piece.patch - first_own_patch_]);
    // MPI may move data only while a rank is inside it, so sends are finished before the slow write.
    communicator_.finish_receives();
    communicator_.finish_sends();
    deposit_received(round);
    if (!round.tiles.empty()) take(round, tiles_);
  }
}

}  // namespace idx
