#include "schedule/scheduler.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace idx::server {
namespace {

/// A volume's first three depths. All workers need their blocks in any case.
constexpr std::int64_t urgent_tasks = 1 + 8 + 64;
/// Far more regions than any caches hold.
constexpr std::size_t most_homes = 1 << 18;

}  // namespace

Scheduler::Work::Work(Scheduler& owner, Task made) : scheduler(owner), task(std::move(made)) {
  scheduler.pending_bytes_ += task.bytes;
}

Scheduler::Work::~Work() {
  scheduler.pending_bytes_ -= task.bytes;
  // A later doing of the same request may have taken this one's place.
  const auto found = scheduler.shareable_.find(task.request);
  if (found != scheduler.shareable_.end() && found->second.expired()) scheduler.shareable_.erase(found);
}

Scheduler::Scheduler(Capacity capacity) : capacity_(std::move(capacity)), load_(capacity_.threads.size()) {}

FlowId Scheduler::open(const std::string& client) {
  auto found = std::ranges::find(clients_, client, &Client::name);
  if (found == clients_.end()) found = clients_.insert(clients_.begin(), Client{client});
  found->flows.push_front(++last_flow_);
  flows_.emplace(last_flow_, Flow{});
  return last_flow_;
}

void Scheduler::close(FlowId flow) {
  pending_bytes_ -= flows_.at(flow).sending_bytes;
  flows_.erase(flow);
  for (Client& client : clients_) client.flows.remove(flow);
  clients_.remove_if([](const Client& client) { return client.flows.empty(); });
}

void Scheduler::start(FlowId flow, Job job) {
  Flow& state = flows_.at(flow);
  state = Flow{.job = std::move(job), .sending_bytes = state.sending_bytes};
  make_tasks(flow, state);
}

bool Scheduler::done(FlowId flow) const { return flows_.at(flow).entries.empty(); }

// Tasks are made in order and reserve their bytes then, so the task that a result waits for always has its room. A
// flow takes no more of the queue than it leaves free, so clients that stop reading leave some for the others.
void Scheduler::make_tasks(FlowId id, Flow& flow) {
  const auto has_room = [&] {
    return flow.ahead_bytes < capacity_.ahead_bytes && flow.ahead_bytes + pending_bytes_ < capacity_.queue_bytes;
  };
  for (; flow.made < flow.job.tasks && (flow.entries.empty() || has_room()); ++flow.made) {
    Task task = flow.job.task(flow.made);
    const std::int64_t after = task.after;
    std::shared_ptr<Work> work = work_for(std::move(task));
    work->flows.push_back(id);
    flow.ahead_bytes += work->task.bytes;
    flow.entries.emplace(flow.made, Entry{std::move(work), after});
    flow.waiting.insert(flow.made);
  }
}

std::shared_ptr<Scheduler::Work> Scheduler::work_for(Task task) {
  if (const auto found = shareable_.find(task.request); found != shareable_.end()) {
    std::shared_ptr<Work> same = found->second.lock();
    if (!task.fresh || !same->worker) {
      ++shared_tasks_;
      return same;
    }
    shareable_.erase(found);
  }
  auto work = std::make_shared<Work>(*this, std::move(task));
  shareable_.emplace(work->task.request, work);
  return work;
}

void Scheduler::stop_sharing_results() {
  std::erase_if(shareable_, [](const auto& entry) { return entry.second.lock()->result != nullptr; });
}

std::optional<Assignment> Scheduler::assign() {
  for (auto client = clients_.begin(); client != clients_.end(); ++client) {
    for (auto flow = client->flows.begin(); flow != client->flows.end(); ++flow) {
      if (auto assignment = assign_from(flows_.at(*flow))) {
        client->flows.splice(client->flows.end(), client->flows, flow);
        clients_.splice(clients_.end(), clients_, client);
        return assignment;
      }
    }
  }
  return std::nullopt;
}

int Scheduler::free_threads(int worker, Lane lane) const {
  return capacity_.threads[worker] - load_[worker][static_cast<std::size_t>(lane)];
}

bool Scheduler::all_are_full(Lane lane) const {
  for (int worker = 0; worker < std::ssize(load_); ++worker) {
    if (free_threads(worker, lane) >= 0) return false;
  }
  return true;
}

std::optional<int> Scheduler::idlest_worker(Lane lane) const {
  std::optional<int> idlest;
  int most_free = 0;
  const int workers = static_cast<int>(load_.size());
  // Equally idle workers take turns.
  for (int i = 0; i < workers; ++i) {
    const auto worker = static_cast<int>((last_ticket_ + i) % workers);
    const int free = capacity_.threads[worker] - std::reduce(load_[worker].begin(), load_[worker].end());
    if (free_threads(worker, lane) > 0 && (!idlest || free > most_free)) {
      idlest = worker;
      most_free = free;
    }
  }
  return idlest;
}

int Scheduler::home_of(const Task& task) const {
  const auto found = task.pinned ? homes_.end() : homes_.find(*task.affinity);
  return found != homes_.end() ? found->second : static_cast<int>(*task.affinity % load_.size());
}

// A task goes to its home, which has room for one task more than it has threads, so that it never waits for the next.
// One without room is behind, and an idle worker helps. It becomes the home of a region that nobody has begun, which
// costs nothing. Taking a task from a begun region reads its blocks a second time, so that is only for a job's first
// tasks. A client that has results waiting anyway needs no help.
std::optional<Assignment> Scheduler::assign_from(Flow& flow) {
  std::shared_ptr<Work> movable;
  bool is_first = true;
  for (auto index = flow.waiting.begin(); index != flow.waiting.end();) {
    const std::shared_ptr<Work>& work = flow.entries.at(*index).work;
    const Task& task = work->task;
    if (work->worker) {
      index = flow.waiting.erase(index);
      continue;
    }
    if (std::exchange(is_first, false) && all_are_full(task.lane)) break;
    if (!movable && !task.pinned && (!task.affinity || *index < urgent_tasks || !homes_.contains(*task.affinity))) {
      movable = work;
    }
    if (!task.affinity) break;
    if (const int home = home_of(task); free_threads(home, task.lane) >= 0) return hand_over(work, home);
    ++index;
  }
  const auto is_ready = [](const auto& indexed) { return indexed.second.work->result != nullptr; };
  if (!movable || (movable->task.affinity && std::ranges::any_of(flow.entries, is_ready))) return std::nullopt;
  const std::optional<int> idlest = idlest_worker(movable->task.lane);
  return idlest ? std::optional(hand_over(movable, *idlest)) : std::nullopt;
}

Assignment Scheduler::hand_over(const std::shared_ptr<Work>& work, int worker) {
  work->worker = worker;
  if (homes_.size() >= most_homes) homes_.clear();
  if (work->task.affinity && !work->task.pinned) homes_.try_emplace(*work->task.affinity, worker);
  ++load_[worker][static_cast<std::size_t>(work->task.lane)];
  running_.emplace(++last_ticket_, work);
  return {worker, {last_ticket_, work->task.lane, work->task.request}};
}

std::vector<FlowId> Scheduler::finish(std::uint64_t ticket, std::string result) {
  const std::shared_ptr<Work> work = running_.at(ticket);
  running_.erase(ticket);
  --load_[*work->worker][static_cast<std::size_t>(work->task.lane)];
  work->result = std::make_shared<const std::string>(std::move(result));
  return work->flows;
}

ResultBytes Scheduler::take(FlowId flow) {
  Flow& state = flows_.at(flow);
  pending_bytes_ -= std::exchange(state.sending_bytes, 0);
  const auto ready = std::ranges::find_if(state.entries, [&](const auto& indexed) {
    return indexed.second.work->result && !state.entries.contains(indexed.second.after);
  });
  if (ready == state.entries.end()) return nullptr;
  ResultBytes result = ready->second.work->result;
  state.sending_bytes = ready->second.work->task.bytes;
  pending_bytes_ += state.sending_bytes;
  state.ahead_bytes -= state.sending_bytes;
  state.waiting.erase(ready->first);
  state.entries.erase(ready);
  make_tasks(flow, state);
  return result;
}

SchedulerStatistics Scheduler::statistics() const {
  const auto is_long = [](const auto& entry) {
    return entry.second->task.lane != Lane::prompt && entry.second.use_count() > 1;
  };
  return {shared_tasks_, pending_bytes_, pending_bytes_ >= 2 * capacity_.queue_bytes,
          std::ranges::any_of(running_, is_long)};
}

}  // namespace idx::server
