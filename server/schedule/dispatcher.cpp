#include "schedule/dispatcher.hpp"

#include <utility>

#include "idx/error.hpp"

namespace idx::server {
namespace {

/// A client that stops reading holds its results for any time, while a damaged or offline file may be put right. So
/// a job shares only the results that were at most this old when it started.
constexpr std::chrono::seconds most_shared_age{1};

}  // namespace

Dispatcher::Dispatcher(Capacity capacity, Send send)
    : workers_(static_cast<int>(capacity.threads.size())), scheduler_(std::move(capacity)), send_(std::move(send)) {}

void Dispatcher::finish(Parcel result) {
  const std::lock_guard lock(mutex_);
  for (const FlowId flow : scheduler_.finish(result.ticket, std::move(result.bytes))) {
    if (const auto found = changed_.find(flow); found != changed_.end()) found->second.notify_all();
  }
  send_tasks();
}

void Dispatcher::stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  for (auto& [flow, changed] : changed_) changed.notify_all();
}

SchedulerStatistics Dispatcher::statistics() {
  const std::lock_guard lock(mutex_);
  return scheduler_.statistics();
}

void Dispatcher::send_tasks() {
  if (stopped_) return;
  while (auto assignment = scheduler_.assign()) send_(std::move(*assignment));
}

Flow::Flow(Dispatcher& dispatcher, const std::string& client) : dispatcher_(dispatcher) {
  const std::lock_guard lock(dispatcher_.mutex_);
  id_ = dispatcher_.scheduler_.open(client);
  dispatcher_.changed_.try_emplace(id_);
}

Flow::~Flow() {
  const std::lock_guard lock(dispatcher_.mutex_);
  dispatcher_.scheduler_.close(id_);
  dispatcher_.changed_.erase(id_);
}

void Flow::start(Job job, WhenFull when_full) {
  const std::lock_guard lock(dispatcher_.mutex_);
  if (when_full == WhenFull::refuse && dispatcher_.scheduler_.statistics().is_overfull) {
    throw Error(ErrorCode::busy,
                "the server's queue is full of results that their clients have not taken; try again later, or start "
                "it with a higher --queue-mib");
  }
  if (const auto now = std::chrono::steady_clock::now(); now - dispatcher_.sharing_since_ > most_shared_age) {
    dispatcher_.scheduler_.stop_sharing_results();
    dispatcher_.sharing_since_ = now;
  }
  dispatcher_.scheduler_.start(id_, std::move(job));
  dispatcher_.send_tasks();
  dispatcher_.changed_.at(id_).notify_all();
}

ResultBytes Flow::next(const std::function<bool()>& abandoned) {
  while (!abandoned()) {
    std::unique_lock lock(dispatcher_.mutex_);
    if (dispatcher_.stopped_) throw Error(ErrorCode::unavailable, "the server is stopping; start it again");
    if (ResultBytes result = dispatcher_.scheduler_.take(id_)) {
      dispatcher_.send_tasks();
      return result;
    }
    if (dispatcher_.scheduler_.done(id_)) return nullptr;
    dispatcher_.changed_.at(id_).wait_for(lock, std::chrono::milliseconds(200));
  }
  throw Error(ErrorCode::cancelled, "the client has gone");
}

}  // namespace idx::server
