#include "write/output/target_turns.hpp"

#include <array>

#include "core/bytes.hpp"

namespace idx {
namespace {

/// A target idles for about this long between two turns.
constexpr std::chrono::microseconds nap(50);

}  // namespace

TargetTurns::TargetTurns(Communicator& communicator, TargetScheduler scheduler)
    : communicator_(communicator), coordinates_(communicator.rank() == 0), scheduler_(std::move(scheduler)) {
  if (!coordinates_ || communicator.size() == 1) return;
  if (communicator.thread_level() != ThreadLevel::single) helper_.emplace();
  communicator.while_waiting([this] { serve(); });
}

TargetTurns::~TargetTurns() {
  if (coordinates_ && communicator_.size() > 1) communicator_.while_waiting({});
}

void TargetTurns::serve() {
  const std::scoped_lock lock(mutex_);
  while (communicator_.size() > 1) {
    const auto note = communicator_.take_note();
    if (!note) break;
    scheduler_.take(note->from, take_all<TurnNote>(note->bytes).front());
    ++taken_;
  }
  while (const auto grant = scheduler_.next()) {
    if (grant->rank == 0) {
      own_grant_ = grant->target;
    } else {
      communicator_.send_note(to_bytes(std::array{grant->target}), grant->rank);
    }
  }
}

void TargetTurns::tell(const TurnNote& note) {
  if (!coordinates_) {
    ++sent_;
    return communicator_.send_note(std::as_bytes(std::span(&note, 1)), 0);
  }
  std::unique_lock lock(mutex_);
  scheduler_.take(0, note);
  lock.unlock();
  if (!attended_) serve();
}

int TargetTurns::take_grant() {
  if (!coordinates_) {
    const auto note = communicator_.take_note();
    return note ? take_all<int>(note->bytes).front() : no_grant;
  }
  if (!attended_) serve();
  return own_grant_.exchange(no_grant);
}

int TargetTurns::wait_for(const TurnNote& note) {
  tell(note);
  int target = take_grant();
  for (; target == no_grant; target = take_grant()) std::this_thread::sleep_for(nap);
  return target;
}

void TargetTurns::attend(const std::function<void()>& work) {
  if (!helper_) return work();
  attended_ = true;
  std::future<void> done = helper_->add(work);
  while (done.wait_for(nap) != std::future_status::ready) serve();
  attended_ = false;
  serve();
  done.get();
}

std::vector<double> TargetTurns::end() {
  // A note can arrive after a collective call that its sender began later, and must not be left for the next step.
  std::int64_t sent = sent_;
  communicator_.reduce({&sent, 1}, Reduction::sum);
  while (coordinates_ && taken_ < sent) serve();
  return scheduler_.costs();
}

}  // namespace idx
