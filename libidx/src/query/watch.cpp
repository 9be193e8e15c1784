#include "idx/watch.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "format/catalogue.hpp"
#include "idx/source.hpp"

namespace idx {
namespace {

/// File systems for clusters send no notice of changes made on other nodes, so there is nothing but to look.
constexpr std::chrono::milliseconds interval{250};

class PollingWatch final : public Watch {
 public:
  PollingWatch(Source& source, std::vector<StepEntry> known) : source_(source), known_(std::move(known)) {
    std::ranges::sort(known_, {}, &StepEntry::number);
  }

  std::optional<StepChanges> next() override {
    for (std::chrono::milliseconds pause{0}; !closes_within(pause); pause = interval) {
      std::vector<StepEntry> steps = source_.describe().steps;
      StepChanges changes = changes_between(known_, steps);
      known_ = std::move(steps);
      if (!changes.empty()) return changes;
    }
    return std::nullopt;
  }

  void close() override {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    closing_.notify_all();
  }

 private:
  bool closes_within(std::chrono::milliseconds pause) {
    std::unique_lock lock(mutex_);
    return closing_.wait_for(lock, pause, [&] { return closed_; });
  }

  Source& source_;
  std::vector<StepEntry> known_;
  std::mutex mutex_;
  std::condition_variable closing_;
  bool closed_ = false;
};

}  // namespace

StepChanges changes_between(const std::vector<StepEntry>& before, const std::vector<StepEntry>& after) {
  StepChanges changes;
  for (const StepEntry& step : after) {
    const StepEntry* old = find_step(before, step.number);
    if (old == nullptr) {
      changes.committed.push_back(step);
    } else if (old->generation != step.generation) {
      changes.replaced.push_back(step);
    }
  }
  for (const StepEntry& step : before) {
    if (find_step(after, step.number) == nullptr) changes.dropped.push_back(step.number);
  }
  return changes;
}

std::unique_ptr<Watch> Source::watch(const std::vector<StepEntry>& known) {
  return std::make_unique<PollingWatch>(*this, known);
}

}  // namespace idx
