#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <variant>
#include <vector>

#include "idx/source.hpp"
#include "model/bricks/values.hpp"

namespace idx::viewer {

/// What is known of the steps' values, and what is still to be asked. It never waits: others do its errands.
class Surveys {
 public:
  struct Errand {
    Quantity quantity{};
    std::int64_t step = 0;
    Generation generation = 0;  ///< As the description has it.
    bool range_only = false;

    auto operator<=>(const Errand&) const = default;
  };
  using Outcome = std::variant<StepValues, Error>;

  struct OverallRange {
    Range range{};
    bool complete = false;
    bool estimated = false;
  };

  /// Waits for the source.
  static Outcome run(Source& source, const Description& description, const Errand& errand);

  /// What is known of steps that have not changed stays.
  void set_steps(std::vector<StepEntry> steps);
  /// Whether this writing of a step is among them.
  bool is_listed(std::int64_t step, Generation generation) const;

  /// Forgets what was asked for. What the next two are called for after this is needed, in that order.
  void begin_round();
  /// Null while it is unknown. Throws if the survey has failed.
  const StepValues* values(const Quantity& quantity, const StepEntry& step);
  /// Over the steps that are online and hold the field, as far as it is known.
  OverallRange range_of_all_steps(const Quantity& quantity);

  std::optional<Errand> take_errand();
  /// Without an outcome, the errand is to be done again.
  void finish(const Errand& errand, std::optional<Outcome> outcome);

  void forget_failures();
  void forget_step(std::int64_t step);

 private:
  struct Sweep {
    std::set<Errand> waiting;
    std::set<Errand> open;  ///< Waiting, or under way.
    OverallRange overall;
  };

  void keep(const Errand& errand, Outcome outcome);

  std::vector<StepEntry> steps_;
  std::map<Errand, Outcome> known_;
  std::deque<std::pair<Errand, std::size_t>> ages_;  ///< The oldest first, with their bytes.
  std::size_t bytes_ = 0;
  std::map<Errand, OverallRange> step_ranges_;
  std::map<Quantity, Sweep> sweeps_;

  std::vector<Errand> needed_;
  std::vector<Quantity> needed_sweeps_;
  std::set<Errand> running_;
};

}  // namespace idx::viewer
