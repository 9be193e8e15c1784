#include <algorithm>

#include "data/tiling.hpp"
#include "idx/reports.hpp"
#include "limits.hpp"
#include "serve/call.hpp"
#include "wire/messages.hpp"

namespace idx::server {
namespace {

Job pieces_of(const Description& description, const v1::ReadRequest& message) {
  const Field& field = description.field(message.field());
  work::Request common;
  common.set_dataset(message.dataset());
  *common.mutable_encoding() = message.encoding();
  *common.mutable_piece()->mutable_whole() = message;
  *common.mutable_piece()->mutable_field() = wire::to_wire(field);
  common.mutable_piece()->set_bits(description.bits.text());

  const std::size_t sample_bytes = field.sample_bytes();
  const Tiling pieces(description.bits, wire::from_wire(message.samples()), limits::piece_bytes / sample_bytes);
  return {pieces.size(), [=](std::int64_t index) {
            const Box place = pieces.place(index);
            work::Request request = common;
            *request.mutable_piece()->mutable_place() = wire::to_wire(place);
            // Reads bypass the block caches, so any worker is as good as another.
            return Task{.request = request.SerializeAsString(),
                        .bytes = place.volume() * sample_bytes + request.ByteSizeLong(),
                        .affinity = static_cast<std::uint64_t>(index),
                        .after = index - 1};
          }};
}

void check(const Description& description, const v1::ReadRequest& message) {
  const ReadRequest request = wire::from_wire(message);
  if (request.generation != 0 && std::ranges::count(description.steps, request.step, &StepEntry::number) == 0) {
    throw Error(ErrorCode::stale, "step " + std::to_string(request.step) + " was removed meanwhile; choose another");
  }
  const std::size_t bytes = result_bytes(description, request);
  if (message.has_result_bytes() && message.result_bytes() != bytes) {
    wire::refuse("the destination has " + std::to_string(message.result_bytes()) + " bytes, but the result has " +
                 std::to_string(bytes));
  }
}

}  // namespace

void answer_read(const Call& call, const v1::ReadRequest& message, const Respond<v1::ReadResponse>& respond) {
  const Description description = call.datasets.get(message.dataset())->describe();
  check(description, message);
  Results results(call, "read", message.dataset());
  Flow flow(call.dispatcher, call.client);
  flow.waive_credit();  // `respond` waits for a slow client.
  flow.start(pieces_of(description, message));

  ReadReport report;
  v1::ReadResponse response;
  while (const auto bytes = flow.next(call.abandoned)) {
    work::Result result = results.unpack(*bytes);
    if (result.has_error()) throw wire::from_wire(result.error());
    add_report(report, wire::from_wire(result.piece().report()));
    for (v1::Chunk& chunk : *result.mutable_piece()->mutable_chunks()) {
      *response.mutable_chunk() = std::move(chunk);
      respond(response);
    }
  }
  *response.mutable_report() = wire::to_wire(report);
  respond(response);
}

}  // namespace idx::server
