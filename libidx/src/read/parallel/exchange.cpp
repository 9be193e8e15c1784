#include "read/parallel/exchange.hpp"

#include <map>
#include <utility>

namespace idx::reading {

Exchange::Exchange(const PlanInput& input, Communicator& communicator, std::vector<Destination> destinations)
    : sample_bytes_(input.sample_bytes),
      communicator_(communicator),
      destinations_(std::move(destinations)),
      plan_(make_plan(input, communicator.rank())),
      fetched_(plan_.fetch_bytes),
      sent_(plan_.send_bytes),
      received_(plan_.receive_bytes) {}

Samples Exchange::buffer_of(const Fetch& fetch) const {
  return dense(&fetched_.bytes()[fetch.offset], fetch.samples.count, sample_bytes_[fetch.field]);
}

ConstSamples Exchange::fetched(const Round& round, const Piece& piece) const {
  const Fetch& fetch = round.fetches[piece.fetch];
  const Samples samples = buffer_of(fetch).select(fetch.samples, piece.samples);
  return {samples.data, samples.step};
}

/// One read takes all that goes straight to a destination, so that rows which hold several levels are stored once.
void Exchange::read_directly(const Read& read) const {
  std::map<std::pair<int, int>, std::vector<Lattice>> parts;  // By field and want.
  for (const Round& round : plan_.rounds) {
    for (const Piece& piece : round.own) {
      if (const Fetch& fetch = round.fetches[piece.fetch]; fetch.is_direct)
        parts[{fetch.field, piece.want}].push_back(piece.samples);
    }
  }
  for (const auto& [key, lattices] : parts) {
    const Destination& destination = destinations_[key.second];
    read(key.first, destination.samples(), destination.place_of(destination.samples()), lattices);
  }
}

void Exchange::fetch(const Round& round, const Read& read) const {
  // It comes first because it may overwrite the places of all other samples.
  if (&round == &plan_.rounds.front()) read_directly(read);
  for (const Fetch& fetch : round.fetches) {
    if (!fetch.is_direct) read(fetch.field, fetch.samples, buffer_of(fetch), {});
  }
  for (const Piece& piece : round.own) {
    if (!round.fetches[piece.fetch].is_direct) destinations_[piece.want].store(piece.samples, fetched(round, piece));
  }
}

void Exchange::transfer(const Round& round, const Batch& batch) {
  std::size_t used = 0;
  for (const Message& message : batch.receives) {
    communicator_.start_receive(received_.bytes().subspan(used, message.bytes), message.rank);
    used += message.bytes;
  }
  used = 0;
  for (const Message& message : batch.sends) {
    const auto bytes = sent_.bytes().subspan(used, message.bytes);
    for (const Piece& piece : message.pieces) {
      const std::size_t sample_bytes = sample_bytes_[round.fetches[piece.fetch].field];
      const Index3& count = piece.samples.count;
      copy_samples(fetched(round, piece), dense(&sent_.bytes()[used], count, sample_bytes), count, sample_bytes);
      used += piece.bytes;
    }
    communicator_.start_send(bytes, message.rank);
  }
  communicator_.finish_receives();
  communicator_.finish_sends();

  const std::byte* next = received_.bytes().data();
  for (const Message& message : batch.receives) {
    for (const Piece& piece : message.pieces) {
      const Destination& destination = destinations_[piece.want];
      destination.store(piece.samples, dense(next, piece.samples.count, destination.sample_bytes()));
      next += piece.bytes;
    }
  }
}

void Exchange::run(const Read& read) {
  for (const Round& round : plan_.rounds) {
    all_or_none(communicator_, [&] { fetch(round, read); });
    for (const Batch& batch : round.batches) transfer(round, batch);
  }
}

}  // namespace idx::reading
