#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "idx/description.hpp"

namespace idx::server {

/// A dataset's steps at one time.
struct StepList {
  std::uint64_t digest = 0;
  std::vector<StepEntry> steps{};
};
using SharedSteps = std::shared_ptr<const StepList>;

/// Lets all who watch a dataset share one look at it in each interval. There is no thread: whichever watcher finds
/// that a look is due takes it for all.
class Watches {
  struct Watched;

 public:
  using Clock = std::chrono::steady_clock;
  /// Gives the steps as they are now. That may be `last`, which is null at first.
  using Look = std::function<SharedSteps(const SharedSteps& last)>;

  class Watcher {
   public:
    Watcher(Watches& watches, const std::string& dataset);

    /// Waits for the next look. The first one begins after this watcher came, so it is never older than what its
    /// client knows. If `look` throws, so does this, and another watcher takes the look.
    SharedSteps next(const Look& look);

   private:
    void take_look(const Look& look, std::unique_lock<std::mutex>& lock);

    Watches& watches_;
    std::shared_ptr<Watched> watched_;
    std::uint64_t seen_ = 0;  ///< The number of the last look that is of no use to it.
  };

  /// File systems for clusters send no notice of changes made on other nodes, so there is nothing but to look.
  explicit Watches(Clock::duration interval = std::chrono::milliseconds(250)) : interval_(interval) {}

  std::uint64_t looks() const { return looks_; }

 private:
  struct Watched {
    std::condition_variable changed;
    SharedSteps steps;
    std::uint64_t steps_from = 0;  ///< The number of the look that gave them.
    std::uint64_t begun = 0;
    bool is_looking = false;
    Clock::time_point due;
  };

  Clock::duration interval_;
  std::atomic<std::uint64_t> looks_ = 0;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<Watched>> watched_;
};

}  // namespace idx::server
