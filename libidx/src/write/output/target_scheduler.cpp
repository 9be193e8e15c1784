#include "write/output/target_scheduler.hpp"

#include <algorithm>
#include <tuple>

namespace idx {
namespace {

/// Smaller requests mostly measure latency, and would make a target seem hopeless.
constexpr std::int64_t least_timed_bytes = std::int64_t{1} << 20;
/// A free target is passed over where a busy one would have the file done this many times sooner.
constexpr double most_delay = 2;
/// A target that gets no file is not measured. Its cost fades from step to step, until it is tried again.
constexpr double fading = 0.8;

}  // namespace

TargetScheduler::TargetScheduler(const std::vector<double>& costs, int writers_per_target, int first)
    : writers_per_target_(writers_per_target), first_(first) {
  for (const double cost : costs) targets_.push_back({.earlier_cost = cost});
}

void TargetScheduler::take(int rank, const TurnNote& note) {
  if (opening_ == rank) opening_.reset();
  switch (note.kind) {
    case TurnNote::wants_first_turn: unopened_.emplace_back(rank, note); break;
    case TurnNote::has_opened: break;
    case TurnNote::wants_turn: targets_[open_.at(rank).target].waiting.push_back(rank); break;
    case TurnNote::ends_turn:
    case TurnNote::ends_last_turn: end_turn(rank, note);
  }
}

void TargetScheduler::end_turn(int rank, const TurnNote& note) {
  OpenFile& file = open_.at(rank);
  Target& target = targets_[file.target];
  --target.writers;
  target.seconds += note.seconds;
  target.timed_bytes += static_cast<double>(std::max(note.bytes, least_timed_bytes));
  const std::int64_t paid = note.kind == TurnNote::ends_turn ? std::min(note.bytes, file.owed_bytes) : file.owed_bytes;
  file.owed_bytes -= paid;
  target.owed_bytes -= paid;
}

std::optional<int> TargetScheduler::choose_target(std::int64_t bytes) const {
  // A target that has not been measured counts as one of the quickest.
  double least_cost = 0;
  for (const Target& target : targets_) {
    if (target.cost() > 0 && (least_cost == 0 || target.cost() < least_cost)) least_cost = target.cost();
  }
  const auto finish = [&](const Target& target) {
    const double slowness = target.cost() > 0 ? target.cost() / least_cost : 1;
    return slowness * static_cast<double>(target.owed_bytes + bytes);
  };
  const double soonest = finish(*std::ranges::min_element(targets_, {}, finish));
  const auto load = [&](int index) { return std::tie(targets_[index].owed_bytes, targets_[index].given_bytes); };
  std::optional<int> chosen;
  for (int i = 0, count = static_cast<int>(targets_.size()); i < count; ++i) {
    const int index = (first_ + i) % count;
    if (!is_free(index) || finish(targets_[index]) > most_delay * soonest) continue;
    if (!chosen || load(index) < load(*chosen)) chosen = index;
  }
  return chosen;
}

std::optional<TargetScheduler::Grant> TargetScheduler::next_first_turn() {
  bool may_choose = true;
  for (auto waiting = unopened_.begin(); waiting != unopened_.end(); ++waiting) {
    const auto [rank, note] = *waiting;
    std::optional<int> index;
    if (note.target != TurnNote::any_target) {
      index = static_cast<int>(note.target);
    } else if (placed_.contains(note.file)) {
      index = placed_.at(note.file);
    } else if (may_choose) {
      // Files that could go anywhere keep their order.
      index = choose_target(note.bytes);
      may_choose = false;
    }
    if (!index || !is_free(*index)) continue;
    unopened_.erase(waiting);
    placed_[note.file] = *index;
    open_[rank] = {*index, note.bytes};
    opening_ = rank;
    Target& target = targets_[*index];
    target.given_bytes += note.bytes;
    target.owed_bytes += note.bytes;
    ++target.writers;
    return Grant{rank, *index};
  }
  return std::nullopt;
}

std::optional<TargetScheduler::Grant> TargetScheduler::next() {
  // Open files go first. A new one is thus placed as late as can be, when most is known.
  for (int index = 0; index < std::ssize(targets_); ++index) {
    Target& target = targets_[index];
    if (!is_free(index) || target.waiting.empty()) continue;
    const Grant grant{target.waiting.front(), index};
    target.waiting.pop_front();
    ++target.writers;
    return grant;
  }
  // One open at a time, as all of them meet at the server that keeps the names.
  return opening_ ? std::nullopt : next_first_turn();
}

std::vector<double> TargetScheduler::costs() const {
  std::vector<double> costs(targets_.size());
  std::ranges::transform(targets_, costs.begin(),
                         [](const Target& target) { return target.cost() * (target.seconds > 0 ? 1 : fading); });
  return costs;
}

}  // namespace idx
