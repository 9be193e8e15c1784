// The calls that tell what there is, and read no samples for the client.
#include <algorithm>

#include "serve/answers.hpp"
#include "wire/messages.hpp"

namespace idx::server {
namespace {

SharedSteps look_at(Call& call, const std::string& dataset, const SharedSteps& last) {
  work::Request request;
  request.set_dataset(dataset);
  request.set_look(last ? last->digest : 0);
  const work::Result result = call.ask(request);
  if (last && result.steps().digest() == last->digest) return last;
  StepList list{result.steps().digest()};
  for (const v1::Step& step : result.steps().steps()) list.steps.push_back(wire::from_wire(step));
  return std::make_shared<const StepList>(std::move(list));
}

Task stats_task(std::int64_t worker) {
  work::Request request;
  request.set_stats(static_cast<int>(worker));
  return {
      .request = request.SerializeAsString(), .affinity = worker, .after = worker - 1, .fresh = true, .pinned = true};
}

}  // namespace

void answer(Call& call, const v1::ListDatasetsRequest& message, const Respond<v1::ListDatasetsResponse>& respond) {
  call.begin("list");
  work::Request request;
  *request.mutable_list() = message;
  respond_in_parts(call.ask(request, Lane::bulk).list(), respond);
}

void answer(Call& call, const v1::DescribeRequest& message, const Respond<v1::Description>& respond) {
  call.begin("describe", message.dataset());
  work::Request request;
  request.set_dataset(message.dataset());
  request.mutable_describe();
  respond_in_parts(call.ask(request).description(), respond);
}

void answer(Call& call, const v1::DescribeStepRequest& message, const Respond<v1::StepSummary>& respond) {
  call.begin("describe", message.dataset(), field_and_step(message.field(), message.step()));
  work::Request request;
  request.set_dataset(message.dataset());
  *request.mutable_describe_step() = message;
  // A first picture waits for one field's range. Estimating every field's, or measuring files, can take long.
  const Lane lane = message.field().empty() || message.measure_files() ? Lane::bulk : Lane::prompt;
  respond_in_parts(call.ask(request, lane).summary(), respond);
}

void answer(Call& call, const v1::WatchRequest& message, const Respond<v1::StepChanges>& respond) {
  call.begin("watch", message.dataset());
  StepList given;
  for (const v1::Step& step : message.known()) given.steps.push_back(wire::from_wire(step));
  std::ranges::sort(given.steps, {}, &StepEntry::number);
  SharedSteps known = std::make_shared<const StepList>(std::move(given));

  Watches::Watcher watcher(call.shared().watches, message.dataset());
  for (bool is_first = true;; is_first = false) {
    const SharedSteps now =
        watcher.next([&](const SharedSteps& last) { return look_at(call, message.dataset(), last); });
    call.next();  // There is no job, but this notices a client that has gone while others did the looking.
    if (now == known) continue;
    const StepChanges changes = changes_between(known->steps, now->steps);
    known = now;
    if (is_first || !changes.empty()) respond_in_parts(wire::to_wire(changes), respond);
  }
}

void answer(Call& call, const v1::StatsRequest& /*message*/, const Respond<v1::Stats>& respond) {
  call.begin("stats");
  Shared& shared = call.shared();
  v1::Stats stats;
  *stats.add_ranks() = shared.rank_0.stats();
  call.start({shared.dispatcher.workers(), stats_task});
  while (const auto result = call.next()) {
    if (result->rank() != 0) *stats.add_ranks() = result->stats();
  }
  const Clients::Count count = shared.clients.count();
  const SchedulerStatistics scheduler = shared.dispatcher.statistics();
  stats.set_uptime_seconds(std::chrono::duration<double>(std::chrono::steady_clock::now() - shared.start).count());
  stats.set_clients(count.clients);
  stats.set_calls(count.calls);
  stats.set_sent_bytes(shared.sent_bytes);
  stats.set_shared_tasks(scheduler.shared_tasks);
  stats.set_pending_bytes(scheduler.pending_bytes);
  stats.set_watch_checks(shared.watches.looks());
  respond(stats);
}

}  // namespace idx::server
