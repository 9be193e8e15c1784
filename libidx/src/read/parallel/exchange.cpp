#include "read/parallel/exchange.hpp"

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

void Exchange::fetch(const Round& round, const Read& read) const {
  for (const Fetch& fetch : round.fetches) {
    if (!fetch.is_direct) read(fetch, buffer_of(fetch));
  }
  for (const Piece& piece : round.own) {
    const Destination& destination = destinations_[piece.want];
    if (const Fetch& fetch = round.fetches[piece.fetch]; fetch.is_direct) {
      read(fetch, destination.place_of(piece.samples));
    } else {
      destination.store(piece.samples, fetched(round, piece));
    }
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
