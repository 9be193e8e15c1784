#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <future>
#include <utility>
#include <vector>

namespace idx::viewer {

/// Threads that outlive whoever started them. A call to a dead file system or server cannot be interrupted, so a
/// session that is closed leaves its thread here, where only the end of the program has to wait for it.
/// For one thread. The destructor waits for all work.
class Workers {
 public:
  void start(std::function<void()> work) {
    std::erase_if(running_, [](const std::future<void>& thread) { return ends_by(thread, Clock::now()); });
    running_.push_back(std::async(std::launch::async, std::move(work)));
  }

  /// Whether all work ends within `patience`.
  bool finish(std::chrono::milliseconds patience) const {
    const Clock::time_point deadline = Clock::now() + patience;
    return std::ranges::all_of(running_, [&](const std::future<void>& thread) { return ends_by(thread, deadline); });
  }

 private:
  using Clock = std::chrono::steady_clock;

  static bool ends_by(const std::future<void>& thread, Clock::time_point deadline) {
    return thread.wait_until(deadline) == std::future_status::ready;
  }

  std::vector<std::future<void>> running_;
};

}  // namespace idx::viewer
