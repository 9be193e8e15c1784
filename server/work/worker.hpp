#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "schedule/task.hpp"

namespace idx::server {

/// Turns a task's request into its result. It must not throw.
using Execute = std::function<std::string(const std::string&)>;

/// One rank's threads. They run `threads` tasks at a time, in order. A lane in which none runs may start one more.
class Worker {
 public:
  /// `report` gets each result, on the thread that made it.
  Worker(int threads, Execute execute, std::function<void(Parcel)> report);
  /// Waits for the tasks that have begun, and drops the others.
  ~Worker();

  void submit(Parcel request);

 private:
  void work();
  std::optional<Parcel> begin_task();
  void end_task(Lane lane);

  int most_running_;
  Execute execute_;
  std::function<void(Parcel)> report_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Parcel> waiting_;
  std::array<int, lanes> running_{};
  bool closed_ = false;

  std::vector<std::thread> threads_;
};

}  // namespace idx::server
