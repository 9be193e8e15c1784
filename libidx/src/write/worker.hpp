#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

namespace idx {

/// A thread that runs tasks in the order in which they come.
class Worker {
 public:
  Worker() : thread_([this] { run(); }) {}
  /// Finishes the tasks that are left.
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// The future has what the task throws. By the time that it is ready, the task has been destroyed.
  std::future<void> add(std::function<void()> work);

 private:
  struct Task {
    std::function<void()> work;
    std::promise<void> done;
  };

  void run();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  bool ending_ = false;
  std::thread thread_;
};

template <class Future>
bool is_ready(const Future& future) {
  return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace idx
