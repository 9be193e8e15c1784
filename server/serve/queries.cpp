// The exact queries. One task outlines each. Reads and histograms are then shared out by place, and finds and probes
// by step. The tasks do not depend on the number of workers, so neither do the answers.
#include <algorithm>
#include <set>

#include "data/tiling.hpp"
#include "idx/reports.hpp"
#include "limits.hpp"
#include "serve/answers.hpp"
#include "wire/chunk_framing.hpp"
#include "wire/messages.hpp"

namespace idx::server {
namespace {

/// Counting takes several times as long as reading.
constexpr std::int64_t counted_bytes = limits::piece_bytes / 4;
/// Set aside for a result that is small, so that a flow does not make thousands of tasks ahead.
constexpr std::uint64_t least_task_bytes = 1 << 20;
constexpr std::uint64_t match_bytes = 48;
/// A probe's task takes steps until it has this many values. One step with many more is a lengthy task.
constexpr std::int64_t probed_values = 16;
constexpr std::int64_t most_bulk_points = 4096;

work::Request request_for(const std::string& dataset) {
  work::Request request;
  request.set_dataset(dataset);
  return request;
}

/// These bypass the block caches, so any worker is as good as another.
Task task_in_order(const work::Request& request, Lane lane, std::uint64_t result_bytes, std::int64_t index) {
  return {.request = request.SerializeAsString(),
          .lane = lane,
          .bytes = std::max(result_bytes + request.ByteSizeLong(), least_task_bytes),
          .after = index - 1};
}

Job pieces_to_read(const v1::ReadRequest& message, const work::Outline& outline) {
  work::Request common = request_for(message.dataset());
  *common.mutable_encoding() = message.encoding();
  *common.mutable_read()->mutable_request() = wire::to_wire(wire::from_wire(message));
  common.mutable_read()->mutable_request()->set_generation(outline.generation());
  *common.mutable_read()->mutable_field() = outline.field();
  common.mutable_read()->set_bits(outline.bits());

  const Lattice samples = wire::from_wire(message.samples());
  const std::size_t sample_bytes = wire::from_wire(outline.field()).sample_bytes();
  const Tiling pieces(Template(outline.bits()), samples, limits::piece_bytes / sample_bytes);
  return {pieces.size(), [=](std::int64_t index) {
            const Box place = pieces.place(index);
            work::Request request = common;
            *request.mutable_read()->mutable_place() = wire::to_wire(place);
            *request.mutable_read()->mutable_request()->mutable_samples() = wire::to_wire(part_of(samples, place));
            return task_in_order(request, Lane::bulk, place.volume() * sample_bytes, index);
          }};
}

Job pieces_to_count(const v1::HistogramRequest& message, const work::Outline& outline) {
  work::Request common = request_for(message.dataset());
  *common.mutable_count()->mutable_request() = message;
  *common.mutable_count()->mutable_begun() = outline.histogram();

  const Lattice samples = wire::from_wire(outline.histogram().samples());
  const std::size_t sample_bytes = wire::from_wire(outline.field()).sample_bytes();
  const Tiling pieces(Template(outline.bits()), samples, counted_bytes / sample_bytes);
  return {pieces.size(), [=](std::int64_t index) {
            work::Request request = common;
            *request.mutable_count()->mutable_samples() = wire::to_wire(part_of(samples, pieces.place(index)));
            return task_in_order(request, Lane::bulk, 2 * common.ByteSizeLong(), index);
          }};
}

Job steps_to_search(const std::string& dataset, const FindRequest& find, const work::Outline& outline) {
  const bool seeks_extremes = find.kind == FindKind::max || find.kind == FindKind::min;
  // The workers refuse a limit that makes no sense.
  const std::uint64_t matches = seeks_extremes ? 1 : std::clamp<std::int64_t>(find.limit, 1, 1 << 20);
  return {outline.steps_size(), [=, steps = outline.steps()](std::int64_t index) {
            work::Request request = request_for(dataset);
            *request.mutable_find() = wire::to_wire(find);
            request.mutable_find()->set_step(steps[index].number());
            request.add_generations(steps[index].generation());
            return task_in_order(request, Lane::lengthy, matches * match_bytes, index);
          }};
}

Job steps_to_probe(const v1::ProbeRequest& message, const work::Outline& outline) {
  work::Request common = request_for(message.dataset());
  common.mutable_probe()->set_field(message.field());
  *common.mutable_probe()->mutable_points() = message.has_line() ? outline.points() : message.points();

  const std::int64_t points = common.probe().points_size();
  const std::int64_t each = std::max<std::int64_t>(1, probed_values / points);
  const std::uint64_t bytes = each * points * (wire::from_wire(outline.field()).sample_bytes() + 1);
  const Lane lane = points <= most_bulk_points ? Lane::bulk : Lane::lengthy;
  return {(outline.steps_size() + each - 1) / each, [=, steps = outline.steps()](std::int64_t index) {
            work::Request request = common;
            for (std::int64_t i = index * each; i < std::min<std::int64_t>((index + 1) * each, steps.size()); ++i) {
              request.mutable_probe()->add_steps(steps[i].number());
              request.add_generations(steps[i].generation());
            }
            return task_in_order(request, lane, bytes, index);
          }};
}

}  // namespace

void answer(Call& call, const v1::ReadRequest& message, const Respond<ReadBytes>& respond) {
  call.begin("read", message.dataset(), field_and_step(message.field(), message.step()));
  std::set<Box> held;
  if (message.generation() != 0) {
    for (const v1::Box& place : message.held()) held.insert(wire::from_wire(place));
  }
  work::Request request = request_for(message.dataset());
  *request.mutable_begin_read() = message;
  request.mutable_begin_read()->clear_held();
  const work::Result begun = call.ask(request);
  const std::size_t sample_bytes = wire::from_wire(begun.outline().field()).sample_bytes();
  call.start(pieces_to_read(message, begun.outline()), WhenFull::refuse);

  ReadReport report;
  v1::ReadResponse response;
  while (std::optional<work::Result> result = call.next()) {
    add_report(report, wire::from_wire(result->piece().report()));
    std::string_view samples = call.samples().bytes;
    for (v1::Chunk& chunk : *result->mutable_piece()->mutable_chunks()) {
      const Box place = wire::from_wire(chunk.place());
      const std::string_view raw = samples.substr(0, place.volume() * sample_bytes);
      samples.remove_prefix(raw.size());
      if (held.contains(place)) continue;
      if (chunk.has_data()) {
        *response.mutable_chunk() = std::move(chunk);
        respond({response.SerializeAsString()});
      } else {
        respond({wire::head_of_raw_chunk(chunk, raw.size()), {call.samples().owner, raw}});
      }
    }
  }
  *response.mutable_report() = wire::to_wire(report);
  respond({response.SerializeAsString()});
}

void answer(Call& call, const v1::HistogramRequest& message, const Respond<v1::Histogram>& respond) {
  call.begin("histogram", message.dataset(), field_and_step(message.field(), message.step()));
  work::Request request = request_for(message.dataset());
  *request.mutable_begin_histogram() = message;
  const work::Result begun = call.ask(request);
  call.start(pieces_to_count(message, begun.outline()), WhenFull::refuse);
  Histogram histogram = wire::from_wire(begun.outline().histogram());
  while (const auto result = call.next()) histogram.add(wire::from_wire(result->counted()));
  respond(wire::to_wire(histogram));
}

void answer(Call& call, const v1::FindRequest& message, const Respond<v1::FindResponse>& respond) {
  call.begin("find", message.dataset(), message.field());
  const FindRequest find = wire::from_wire(message);
  work::Request request = request_for(message.dataset());
  *request.mutable_begin_find() = message;
  call.start(steps_to_search(message.dataset(), find, call.ask(request).outline()), WhenFull::refuse);

  FindResult whole;
  while (const auto result = call.next_result()) {
    add_result(
        whole,
        result->has_error() ? left_out(wire::from_wire(result->error()), find) : wire::from_wire(result->found()),
        find);
    if (whole.truncated) call.start({});
  }
  respond_in_parts(wire::to_wire(whole), respond);
}

void answer(Call& call, const v1::ProbeRequest& message, const Respond<v1::ProbeResponse>& respond) {
  call.begin("probe", message.dataset(), message.field());
  work::Request request = request_for(message.dataset());
  *request.mutable_begin_probe() = message;
  const work::Result begun = call.ask(request);
  if (begun.has_probed()) return respond_in_parts(begun.probed(), respond);
  call.start(steps_to_probe(message, begun.outline()), WhenFull::refuse);

  v1::ProbeResponse head;
  *head.mutable_field() = begun.outline().field();
  *head.mutable_points() = begun.outline().points();
  respond_in_parts(head, respond);
  while (const auto result = call.next()) respond_in_parts(result->probed(), respond);
}

}  // namespace idx::server
