#pragma once

// Who may use which target next. It knows nothing of MPI, files or clocks.
//
// A turn is one request to the file system: a write, a sync or a close. A file's first turn also opens it, and decides
// its target.

#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <vector>

namespace idx {

/// What a rank tells the coordinator. It has one file open at a time.
struct TurnNote {
  enum Kind : std::int64_t {  // NOLINT(performance-enum-size): notes are sent as they are, so they have no padding.
    wants_first_turn,
    has_opened,
    wants_turn,
    ends_turn,
    ends_last_turn,
  };
  static constexpr std::int64_t any_target = -1;

  Kind kind = wants_turn;
  /// For a first turn, about how many the rank has for the file. At the end of a turn, how many it wrote.
  std::int64_t bytes = 0;
  double seconds = 0;      ///< That the turn took.
  std::uint64_t file = 0;  ///< The same number on all ranks that share the file.
  std::int64_t target = any_target;
};

class TargetScheduler {
 public:
  struct Grant {
    int rank = 0;
    int target = 0;
  };

  /// `costs` has the seconds for a byte that each target is thought to take, or 0. Among equals, `first` comes first.
  TargetScheduler(const std::vector<double>& costs, int writers_per_target, int first);

  void take(int rank, const TurnNote& note);
  /// A turn that may begin now. While no turn is under way and any is wanted, there is one.
  std::optional<Grant> next();

  /// For the next step.
  std::vector<double> costs() const;

 private:
  struct Target {
    double earlier_cost = 0;
    double seconds = 0;
    double timed_bytes = 0;
    int writers = 0;
    std::int64_t given_bytes = 0;
    std::int64_t owed_bytes = 0;  ///< The part of them that is still to be written.
    std::deque<int> waiting{};    ///< Ranks whose file is open.

    double cost() const { return seconds > 0 ? seconds / timed_bytes : earlier_cost; }
  };

  struct OpenFile {
    int target = 0;
    std::int64_t owed_bytes = 0;
  };

  bool is_free(int target) const { return targets_[target].writers < writers_per_target_; }
  std::optional<int> choose_target(std::int64_t bytes) const;
  std::optional<Grant> next_first_turn();
  void end_turn(int rank, const TurnNote& note);

  std::vector<Target> targets_;
  int writers_per_target_;
  int first_;
  std::list<std::pair<int, TurnNote>> unopened_;
  std::optional<int> opening_;  ///< The rank that is opening a file.
  std::map<int, OpenFile> open_;
  std::map<std::uint64_t, int> placed_;
};

}  // namespace idx
