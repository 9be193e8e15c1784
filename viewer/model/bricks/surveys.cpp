#include "model/bricks/surveys.hpp"

#include <algorithm>
#include <utility>

#include "model/bricks/survey_step.hpp"

namespace idx::viewer {
namespace {

constexpr std::size_t most_bytes = 4 << 20;
/// Those that the frames under way need are the newest, and must stay whatever they take.
constexpr std::size_t least_kept = 32;

Surveys::OverallRange range_in(const Surveys::Outcome& outcome) {
  if (const auto* values = std::get_if<StepValues>(&outcome)) return {values->range, true, values->estimated};
  const ErrorCode code = std::get<Error>(outcome).code();
  const bool has_no_values =
      code == ErrorCode::not_found || code == ErrorCode::offline || code == ErrorCode::never_written;
  return {.complete = true, .estimated = !has_no_values};
}

void include(Surveys::OverallRange& overall, const Surveys::OverallRange& step) {
  overall.range.include(step.range);
  overall.estimated = overall.estimated || step.estimated;
}

std::size_t bytes_of(const Surveys::Outcome& outcome) {
  const auto* values = std::get_if<StepValues>(&outcome);
  if (values == nullptr) return sizeof outcome;
  return sizeof outcome + values->stored.size() * sizeof(Coverage) + values->quantiles.size() * sizeof(double);
}

}  // namespace

Surveys::Outcome Surveys::run(Source& source, const Description& description, const Errand& errand) {
  try {
    if (errand.range_only) return survey_range(source, errand.quantity, errand.step);
    return survey_values(source, description, errand.quantity, errand.step);
  } catch (...) {
    return current_error();
  }
}

void Surveys::set_steps(std::vector<StepEntry> steps) {
  steps_ = std::move(steps);
  // A run that drops its old steps may be followed for days.
  const auto is_gone = [&](const auto& entry) { return !is_listed(entry.first.step, entry.first.generation); };
  std::erase_if(step_ranges_, is_gone);
  std::erase_if(known_, is_gone);
  for (const auto& entry : ages_) bytes_ -= is_gone(entry) ? entry.second : 0;
  std::erase_if(ages_, is_gone);
  sweeps_.clear();
  begin_round();
}

bool Surveys::is_listed(std::int64_t step, Generation generation) const {
  const auto entry = std::ranges::lower_bound(steps_, step, {}, &StepEntry::number);
  // Other writers' steps are listed without a generation.
  return entry != steps_.end() && entry->number == step && (entry->generation == 0 || entry->generation == generation);
}

void Surveys::begin_round() {
  needed_.clear();
  needed_sweeps_.clear();
}

const StepValues* Surveys::values(const Quantity& quantity, const StepEntry& step) {
  const Errand errand{quantity, step.number, step.generation};
  const auto found = known_.find(errand);
  if (found == known_.end()) {
    needed_.push_back(errand);
    return nullptr;
  }
  if (const auto* error = std::get_if<Error>(&found->second)) throw Error(*error);
  return &std::get<StepValues>(found->second);
}

Surveys::OverallRange Surveys::range_of_all_steps(const Quantity& quantity) {
  const auto [place, is_new] = sweeps_.try_emplace(quantity);
  Sweep& sweep = place->second;
  if (is_new) {
    for (const StepEntry& step : steps_) {
      const Errand errand{quantity, step.number, step.generation, true};
      if (const auto known = step_ranges_.find(errand); known != step_ranges_.end()) {
        include(sweep.overall, known->second);
      } else {
        sweep.open.insert(errand);
      }
    }
    sweep.waiting = sweep.open;
  }
  sweep.overall.complete = sweep.open.empty();
  needed_sweeps_.push_back(quantity);
  return sweep.overall;
}

std::optional<Surveys::Errand> Surveys::take_errand() {
  for (const Errand& errand : needed_) {
    if (!known_.contains(errand) && running_.insert(errand).second) return errand;
  }
  for (const Quantity& quantity : needed_sweeps_) {
    std::set<Errand>& waiting = sweeps_.at(quantity).waiting;
    if (!waiting.empty()) return std::move(waiting.extract(waiting.begin()).value());
  }
  return std::nullopt;
}

void Surveys::finish(const Errand& errand, std::optional<Outcome> outcome) {
  if (!errand.range_only) {
    running_.erase(errand);
    if (outcome) keep(errand, std::move(*outcome));
    return;
  }
  const auto sweep = sweeps_.find(errand.quantity);
  if (sweep == sweeps_.end() || !sweep->second.open.contains(errand)) return;
  if (!outcome) {
    sweep->second.waiting.insert(errand);
    return;
  }
  sweep->second.open.erase(errand);
  sweep->second.waiting.erase(errand);
  include(sweep->second.overall, step_ranges_[errand] = range_in(*outcome));
}

void Surveys::keep(const Errand& errand, Outcome outcome) {
  bytes_ += ages_.emplace_back(errand, bytes_of(outcome)).second;
  known_.insert_or_assign(errand, std::move(outcome));
  for (; bytes_ > most_bytes && ages_.size() > least_kept; ages_.pop_front()) {
    known_.erase(ages_.front().first);
    bytes_ -= ages_.front().second;
  }
}

void Surveys::forget_failures() {
  std::erase_if(known_, [](const auto& entry) { return std::holds_alternative<Error>(entry.second); });
}

void Surveys::forget_step(std::int64_t step) {
  const auto is_of_step = [&](const auto& entry) { return entry.first.step == step; };
  std::erase_if(known_, is_of_step);
  std::erase_if(step_ranges_, is_of_step);
  sweeps_.clear();
  begin_round();
}

}  // namespace idx::viewer
