// A find is a task for each step. Rank 0 joins their answers by the rules of Dataset::find.
#include <algorithm>

#include "limits.hpp"
#include "serve/call.hpp"
#include "wire/messages.hpp"

namespace idx::server {
namespace {

bool seeks_extremes(const FindRequest& request) {
  return request.kind == FindKind::max || request.kind == FindKind::min;
}

Job steps_of(const Description& description, const std::string& dataset, const FindRequest& request) {
  description.field(request.field);
  const std::vector<StepEntry> steps = request.step ? std::vector{description.step(*request.step)} : description.steps;
  // However few matches a step has, the work that runs ahead of the answer is wasted once the limit is met.
  constexpr std::uint64_t bytes = limits::piece_bytes;
  return {std::ssize(steps), [=](std::int64_t index) {
            work::Request task;
            task.set_dataset(dataset);
            *task.mutable_find() = wire::to_wire(request);
            task.mutable_find()->set_step(steps[index].number);
            return Task{task.SerializeAsString(), bytes, static_cast<std::uint64_t>(index), index - 1};
          }};
}

FindResult answer_for_step(const work::Result& result, const FindRequest& request) {
  if (!result.has_error()) return wire::from_wire(result.found());
  const Error error = wire::from_wire(result.error());
  const ErrorCode code = error.code();
  const bool is_absent = code == ErrorCode::offline || code == ErrorCode::never_written || code == ErrorCode::not_found;
  if (request.step || !is_absent) throw Error(error);
  return {.warnings = {std::string("left out: ") + error.what()}};
}

void add_step(FindResult& whole, const FindResult& step, const FindRequest& request) {
  whole.matches.insert(whole.matches.end(), step.matches.begin(), step.matches.end());
  whole.warnings.insert(whole.warnings.end(), step.warnings.begin(), step.warnings.end());
  whole.stored_bytes += step.stored_bytes;
  if (!seeks_extremes(request) && (step.truncated || std::ssize(whole.matches) > request.limit)) {
    whole.matches.resize(request.limit);
    whole.truncated = true;
  }
}

void respond_in_parts(FindResult result, const Respond<v1::FindResponse>& respond) {
  const std::vector<Match> matches = std::move(result.matches);
  auto first = matches.begin();
  for (; matches.end() - first > limits::matches_per_message; first += limits::matches_per_message) {
    respond(wire::to_wire(FindResult{.matches = {first, first + limits::matches_per_message}}));
  }
  result.matches = {first, matches.end()};
  respond(wire::to_wire(result));
}

}  // namespace

void answer_find(const Call& call, const v1::FindRequest& message, const Respond<v1::FindResponse>& respond) {
  const FindRequest request = wire::from_wire(message);
  Job job = steps_of(call.datasets.get(message.dataset())->describe(), message.dataset(), request);
  Results results(call, "find", message.dataset());
  Flow flow(call.dispatcher, call.client);
  flow.waive_credit();
  flow.start(std::move(job));

  FindResult whole;
  while (const auto bytes = flow.next(call.abandoned)) {
    add_step(whole, answer_for_step(results.unpack(*bytes), request), request);
    if (whole.truncated) flow.start({});
  }
  if (seeks_extremes(request)) {
    std::ranges::stable_sort(whole.matches, [&](const Match& a, const Match& b) {
      return request.kind == FindKind::max ? a.value > b.value : a.value < b.value;
    });
  }
  respond_in_parts(std::move(whole), respond);
}

}  // namespace idx::server
