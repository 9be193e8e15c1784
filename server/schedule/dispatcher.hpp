#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "schedule/scheduler.hpp"

namespace idx::server {

/// A Scheduler for many threads: calls wait in their Flow, and workers report to `finish`.
class Dispatcher {
 public:
  /// Hands a task to its worker. It must neither wait nor call the dispatcher.
  using Send = std::function<void(Assignment)>;

  Dispatcher(const Capacity& capacity, std::size_t most_flows, Send send);

  void finish(std::uint64_t ticket, std::string result);

  /// From now on nothing is sent, and waiting for a result throws ErrorCode::unavailable.
  void stop();

 private:
  friend class Flow;

  /// These need the lock.
  void send_tasks();
  void advance();

  std::mutex mutex_;
  std::condition_variable changed_;
  Scheduler scheduler_;
  std::size_t most_flows_;
  Send send_;
  bool stopped_ = false;
};

/// One call's place in the scheduler. Any thread may use it.
class Flow {
 public:
  /// Throws ErrorCode::busy if the dispatcher is full.
  Flow(Dispatcher& dispatcher, const std::string& client);
  ~Flow();
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;

  /// As in Scheduler. An empty job ends a wait in `next`.
  void start(Job job);
  void grant(std::uint64_t credit);
  void waive_credit();

  /// Waits for the job's next result, and gives nothing after the last. Throws ErrorCode::cancelled once
  /// `abandoned`, which it asks a few times a second, says so.
  std::optional<std::string> next(const std::function<bool()>& abandoned);

 private:
  Dispatcher& dispatcher_;
  FlowId id_ = 0;
};

}  // namespace idx::server
