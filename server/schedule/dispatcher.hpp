#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "schedule/scheduler.hpp"

namespace idx::server {

/// A Scheduler for many threads: calls wait in their Flow, and workers report to `finish`.
class Dispatcher {
 public:
  /// Hands a task to its worker. It must neither wait nor call the dispatcher.
  using Send = std::function<void(Assignment)>;

  Dispatcher(Capacity capacity, Send send);

  int workers() const { return workers_; }

  void finish(Parcel result);

  /// From now on nothing is sent, and waiting for a result throws ErrorCode::unavailable.
  void stop();

  SchedulerStatistics statistics();

 private:
  friend class Flow;

  /// Needs the lock.
  void send_tasks();

  int workers_;
  std::mutex mutex_;
  Scheduler scheduler_;
  std::map<FlowId, std::condition_variable> changed_;
  std::chrono::steady_clock::time_point sharing_since_;
  Send send_;
  bool stopped_ = false;
};

/// What a new job does if the queue is overfull: go on one task at a time, or throw ErrorCode::busy.
enum class WhenFull : std::uint8_t { go_on, refuse };

/// One call's place in the scheduler. Any thread may use it.
class Flow {
 public:
  Flow(Dispatcher& dispatcher, const std::string& client);
  ~Flow();
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;

  /// As in Scheduler. An empty job ends a wait in `next`.
  void start(Job job, WhenFull when_full = WhenFull::go_on);

  /// Waits for the job's next result, and gives null after the last. Throws ErrorCode::cancelled once `abandoned`,
  /// which it asks a few times a second, says so.
  ResultBytes next(const std::function<bool()>& abandoned);

 private:
  Dispatcher& dispatcher_;
  FlowId id_ = 0;
};

}  // namespace idx::server
