#include "schedule/scheduler.hpp"

#include <algorithm>
#include <utility>

namespace idx::server {

Scheduler::Scheduler(const Capacity& capacity) : capacity_(capacity), load_(capacity.workers, 0) {}

FlowId Scheduler::open(const std::string& client) {
  auto found = std::ranges::find(clients_, client, &Client::name);
  if (found == clients_.end()) found = clients_.insert(clients_.begin(), Client{client});
  found->flows.push_front(++last_flow_);
  flows_.emplace(last_flow_, Flow{});
  return last_flow_;
}

void Scheduler::close(FlowId flow) {
  flows_.erase(flow);
  for (Client& client : clients_) client.flows.remove(flow);
  clients_.remove_if([](const Client& client) { return client.flows.empty(); });
}

void Scheduler::start(FlowId flow, Job job) {
  Flow& state = flows_.at(flow);
  state = Flow{.job = std::move(job), .credit = state.credit};
  make_tasks(state);
}

bool Scheduler::done(FlowId flow) const { return flows_.at(flow).entries.empty(); }

void Scheduler::grant(FlowId flow, std::uint64_t credit) {
  std::optional<std::int64_t>& held = flows_.at(flow).credit;
  if (!held) return;
  const auto room = static_cast<std::uint64_t>(static_cast<std::int64_t>(capacity_.most_credit) - *held);
  *held += static_cast<std::int64_t>(std::min(credit, room));
}

void Scheduler::waive_credit(FlowId flow) { flows_.at(flow).credit.reset(); }

// Tasks are made in order and reserve their bytes then. So the task that a result waits for always has its room.
void Scheduler::make_tasks(Flow& flow) const {
  for (; flow.made < flow.job.tasks && flow.ahead_bytes < capacity_.ahead_bytes; ++flow.made) {
    Task task = flow.job.task(flow.made);
    flow.ahead_bytes += task.bytes;
    flow.entries.emplace(flow.made, Entry{std::move(task)});
  }
}

std::optional<Assignment> Scheduler::assign() {
  if (std::ranges::min(load_) > capacity_.threads) return std::nullopt;
  for (auto client = clients_.begin(); client != clients_.end(); ++client) {
    for (auto flow = client->flows.begin(); flow != client->flows.end(); ++flow) {
      if (auto assignment = assign_from(*flow)) {
        client->flows.splice(client->flows.end(), client->flows, flow);
        clients_.splice(clients_.end(), clients_, client);
        return assignment;
      }
    }
  }
  return std::nullopt;
}

// A task's home is the worker that its affinity picks. A worker has room for one task more than it has threads, so
// that it never waits for the next. One without room is behind: an idle thread that finds no task at home takes
// over the most urgent.
std::optional<Assignment> Scheduler::assign_from(FlowId id) {
  std::map<std::int64_t, Entry>& entries = flows_.at(id).entries;
  std::optional<std::int64_t> most_urgent;
  for (auto& [index, entry] : entries) {
    if (entry.ticket) continue;
    const auto home = static_cast<int>(entry.task.affinity % load_.size());
    if (load_[home] <= capacity_.threads) return hand_over({home, id, index}, entry);
    if (!most_urgent) most_urgent = index;
  }
  const auto idlest = std::ranges::min_element(load_);
  if (!most_urgent || *idlest >= capacity_.threads) return std::nullopt;
  return hand_over({static_cast<int>(idlest - load_.begin()), id, *most_urgent}, entries.at(*most_urgent));
}

Assignment Scheduler::hand_over(const Running& place, Entry& entry) {
  entry.ticket = ++last_ticket_;
  running_.emplace(last_ticket_, place);
  ++load_[place.worker];
  return {last_ticket_, place.worker, std::move(entry.task.request)};
}

void Scheduler::finish(std::uint64_t ticket, std::string result) {
  const Running place = running_.at(ticket);
  running_.erase(ticket);
  --load_[place.worker];
  const auto flow = flows_.find(place.flow);
  if (flow == flows_.end()) return;
  const auto entry = flow->second.entries.find(place.index);
  if (entry != flow->second.entries.end() && entry->second.ticket == ticket) entry->second.result = std::move(result);
}

std::optional<std::string> Scheduler::take(FlowId flow) {
  Flow& state = flows_.at(flow);
  if (state.credit && *state.credit <= 0) return std::nullopt;
  const auto ready = std::ranges::find_if(state.entries, [&](const auto& indexed) {
    return indexed.second.result && !state.entries.contains(indexed.second.task.after);
  });
  if (ready == state.entries.end()) return std::nullopt;
  std::string result = std::move(*ready->second.result);
  if (state.credit) *state.credit -= std::ssize(result);
  state.ahead_bytes -= ready->second.task.bytes;
  state.entries.erase(ready);
  make_tasks(state);
  return result;
}

}  // namespace idx::server
