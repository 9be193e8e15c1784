#include "model/director.hpp"

#include <algorithm>
#include <utility>

namespace idx::viewer {
namespace {

using namespace std::chrono_literals;

/// How often one screen or figure starts over because its step was rewritten meanwhile.
constexpr int most_restarts = 3;
/// The frames that are under way in playback. They share the memory for bricks.
constexpr std::size_t frames_ahead = 3;

/// A screen gets this long to give a picture before the next replaces it, or a drag would show none until it ends.
constexpr Clock::duration screen_patience = 200ms;
/// Bricks that come this soon are waited for, since a coarse picture between two sharp ones flickers.
constexpr Clock::duration flicker_time = 40ms;
constexpr Clock::duration range_patience = 500ms;
/// A restart removes steps before the watch tells of it, and what fails meanwhile is no news to one who follows.
constexpr Clock::duration restart_patience = 1s;
constexpr Clock::duration tick = 15ms;

/// After the last comes the first.
std::int64_t step_after(const std::vector<StepEntry>& steps, std::int64_t step) {
  const auto next = std::ranges::upper_bound(steps, step, {}, &StepEntry::number);
  return (next == steps.end() ? steps.front() : *next).number;
}

}  // namespace

Director::Director(Scheduler& scheduler, Surveys& surveys, const Shot::Terms& terms,
                   std::function<Clock::time_point()> now)
    : scheduler_(scheduler), surveys_(surveys), terms_(terms), now_(std::move(now)) {}

void Director::set_description(std::shared_ptr<const Description> description) {
  if (description_) report_.description = description;
  description_ = std::move(description);
  surveys_.set_steps(description_->steps);
  scheduler_.forget(
      [this](const Series& series, const Brick&) { return !surveys_.is_listed(series.step, series.generation); });
  steps_changed_ = screen_.has_value();
}

void Director::adopt_steps() {
  if (!steps_changed_) return;
  std::int64_t& step = screen_->state.step;
  const std::vector<StepEntry>& steps = description_->steps;
  const bool listed = std::ranges::binary_search(steps, step, {}, &StepEntry::number);
  // A run that commits faster than a first picture comes would otherwise never show one.
  if (listed && !screen_answered_ && !pace_ && !shots_.empty()) return;
  steps_changed_ = false;
  if (!steps.empty() && !listed) {
    const auto later = std::ranges::upper_bound(steps, step, {}, &StepEntry::number);
    report_.step = step = (later == steps.begin() ? later : later - 1)->number;
  }
  settle_step();
  restarts_ = 0;
  // Frames that are under way find any change to their own steps as they go.
  if (!pace_ || steps.empty()) reshoot();
}

void Director::adopt_screen() {
  if (!waiting_) return;
  const bool same_mode = screen_ && screen_->playing == waiting_->screen.playing;
  if (same_mode && !screen_answered_ && now_() - screen_since_ < screen_patience) return;
  ScreenOrder order = *std::exchange(waiting_, std::nullopt);
  if (screen_ && order.last_seek <= report_.serial) {
    order.screen.state.step = screen_->state.step;
  } else {
    report_.step.reset();
  }
  report_.serial = order.serial;
  report_.error.reset();
  failing_since_.reset();
  screen_ = std::move(order.screen);
  restarts_ = 0;
  const double rate = std::clamp(screen_->state.frames_per_second, State::least_rate, State::most_rate);
  if (!screen_->playing) {
    pace_.reset();
  } else if (pace_) {
    pace_->set_rate(rate, now_());
  } else {
    pace_.emplace(rate, now_());
  }
  settle_step();
  reshoot();
}

void Director::settle_step() {
  if (!screen_->state.follow || pace_ || description_->steps.empty()) return;
  const std::int64_t last = description_->steps.back().number;
  if (std::exchange(screen_->state.step, last) != last) report_.step = last;
}

void Director::reshoot() {
  // The frames ahead of playback were never shown, so they have no pictures to pass on.
  const std::shared_ptr<Shot> earlier = shots_.size() == 1 ? shots_.front() : nullptr;
  shots_.clear();
  surveys_.forget_failures();
  screen_since_ = now_();
  screen_answered_ = error_reported_ = inheritance_reported_ = false;
  // A restart that begins anew leaves no step for a while. The picture stays.
  if (description_->steps.empty()) failing_since_.reset();
  if (!pace_ && !description_->steps.empty()) shots_.push_back(shot_of(screen_->state.step, earlier.get()));
}

std::shared_ptr<Shot> Director::shot_of(std::int64_t step, const Shot* earlier) const {
  State state = screen_->state;
  state.step = step;
  Shot::Terms terms = terms_;
  terms.lossy = terms.lossy && state.transfer == Transfer::display;
  if (pace_) {
    terms.brick_bytes /= frames_ahead;
    terms.coarseness = pace_->coarseness();
  }
  return std::make_shared<Shot>(description_, std::move(state), screen_->viewports, terms, earlier);
}

bool Director::starts_over(const Shot& shot, int& restarts) {
  if (!shot.error() || shot.error()->code() != ErrorCode::stale || restarts >= most_restarts) return false;
  ++restarts;
  surveys_.forget_step(shot.state().step);
  return true;
}

Report Director::advance(bool frame_taken) {
  frame_taken_ = frame_taken;
  surveys_.begin_round();
  adopt_screen();
  adopt_steps();
  advance_figure();
  if (pace_) {
    advance_playback();
  } else if (!shots_.empty()) {
    advance_still();
  }
  Scheduler::Ranks ranks;
  if (figure_) ranks.push_back(figure_->wants());
  for (const std::shared_ptr<Shot>& shot : shots_) ranks.push_back(shot->wants());
  scheduler_.want(ranks);
  forget_holes();

  report_.loading = loading();
  report_.short_of_memory = !shots_.empty() && shots_.front()->short_of_memory();
  return std::exchange(report_, {.serial = report_.serial});
}

/// Another writer's step keeps its generation while its files arrive, so a later visit must look again.
void Director::forget_holes() {
  if (!screen_ || description_->format_version != 0) return;
  const std::optional<std::int64_t> left = std::exchange(visited_step_, screen_->state.step);
  if (!left || left == visited_step_) return;
  scheduler_.forget([&](const Series& series, const Brick& brick) {
    return series.step == left && brick.state != BrickState::complete;
  });
}

bool Director::loading() const {
  if (waiting_ || pace_ || steps_changed_) return true;
  if (shots_.empty()) return screen_.has_value();
  const Shot& shot = *shots_.front();
  return shot.error() ? !error_reported_ : !shot.finished() || shot.provisional();
}

Clock::time_point Director::deadline() const {
  const Clock::time_point now = now_();
  if (pace_ && pace_->due() > now) return std::min(pace_->due(), now + tick);
  return now + (loading() || !figures_.empty() ? tick : 1h);
}

void Director::advance_figure() {
  for (; !figures_.empty(); figures_.pop_front(), figure_.reset(), figure_restarts_ = 0) {
    const FigureOrder& order = figures_.front();
    if (*order.cancelled) continue;
    if (figure_) figure_->prepare(surveys_, scheduler_);
    if (!figure_ || starts_over(*figure_, figure_restarts_)) {
      surveys_.forget_failures();
      const Shot::Terms exact{.brick_bytes = terms_.brick_bytes, .gpu_bytes = terms_.gpu_bytes};
      figure_ = std::make_shared<Shot>(description_, order.state, order.viewports, exact);
      figure_->prepare(surveys_, scheduler_);
    }
    if (figure_->error()) {
      order.failed(*figure_->error());
    } else if (figure_->finished()) {
      order.done(figure_->pictures());
    } else {
      return;
    }
  }
}

void Director::advance_still() {
  const auto prepare = [&] { shots_.front()->prepare(surveys_, scheduler_, now_() - screen_since_ > range_patience); };
  prepare();
  if (shots_.front()->outdated() || starts_over(*shots_.front(), restarts_)) {
    reshoot();
    prepare();
  }
  const Shot& shot = *shots_.front();
  screen_answered_ = shot.pictured() || shot.error();
  // The window may have dropped an inherited picture, for a screen in between that never got this far.
  if (shot.begun() && !std::exchange(inheritance_reported_, true)) report_.pictures.merge(shot.pictures());
  if (shot.pictured() && !shot.error()) failing_since_.reset();
  if (!shot.error()) return;
  // Each commit begins a new shot, so the time of one would never run out on a fast run.
  if (!failing_since_) failing_since_ = now_();
  if (!screen_->state.follow || now_() - *failing_since_ > restart_patience) report_error(*shot.error());
}

void Director::report_error(const Error& error) {
  if (!std::exchange(error_reported_, true)) report_.error = error;
}

void Director::advance_playback() {
  if (description_->steps.empty()) return;
  if (!shots_.empty() && frame_taken_ && now_() >= pace_->due()) show_next_frame();
  while (shots_.size() < frames_ahead) {
    const std::int64_t last = shots_.empty() ? screen_->state.step : shots_.back()->state().step;
    shots_.push_back(shot_of(step_after(description_->steps, last), nullptr));
  }
  for (const std::shared_ptr<Shot>& shot : shots_) shot->prepare(surveys_, scheduler_);
}

Pace::Arrival Director::arrival_of_next_frame() const {
  if (!shots_.front()->finished() || join_time_ > pace_->period()) return Pace::Arrival::late;
  // Half the coarseness is eight times the volume to join.
  const bool spare = shots_.size() > 1 && shots_[1]->supplied(scheduler_) && 8 * join_time_ < pace_->period();
  return spare ? Pace::Arrival::early : Pace::Arrival::in_time;
}

void Director::show_next_frame() {
  const Shot& shot = *shots_.front();
  if (shot.error()) {
    // The step is left out, and gets another try in the next round.
    surveys_.forget_step(shot.state().step);
    if (shot.error()->code() != ErrorCode::stale) report_error(*shot.error());
    pace_->shown(shot.terms().coarseness, Pace::Arrival::in_time, now_());
  } else if (shot.pictured()) {
    pace_->shown(shot.terms().coarseness, arrival_of_next_frame(), now_());
    report_.pictures = shot.pictures();
    report_.is_frame = true;
    report_.step = screen_->state.step = shot.state().step;
  } else {
    return;
  }
  screen_answered_ = true;
  join_time_ = {};
  shots_.pop_front();
}

std::optional<Shot::Join> Director::join_for(Shot& shot) {
  using enum Shot::Urge;
  const Clock::time_point now = now_();
  // A frame that is due shows what has arrived, which holds the rate until the pace has adapted.
  if (pace_) return shot.take_join(scheduler_, frame_taken_ && now >= pace_->due() ? first : complete);
  if (ever_pictured_ && now - screen_since_ < flicker_time) return shot.take_join(scheduler_, complete);
  if (std::optional<Shot::Join> work = shot.take_join(scheduler_, first)) return work;
  return now < rest_until_ ? std::nullopt : shot.take_join(scheduler_, any);
}

std::optional<Director::Join> Director::take_join() {
  if (figure_) {
    if (auto work = figure_->take_join(scheduler_, Shot::Urge::complete)) {
      return Join{figure_, std::move(*work), now_(), Purpose::figure};
    }
  }
  if (shots_.empty()) return std::nullopt;
  if (auto work = join_for(*shots_.front())) {
    return Join{shots_.front(), std::move(*work), now_(), pace_ ? Purpose::playback : Purpose::screen};
  }
  return std::nullopt;
}

void Director::joined(Join join, const std::optional<Error>& error) {
  if (error) return join.shot->fail(*error);
  const Clock::time_point now = now_();
  // The pictures on the way leave most of the processor to the reading.
  rest_until_ = now + std::max(tick, 2 * (now - join.start));
  const auto picture = std::make_shared<const Picture>(std::move(join.work.picture));
  const Pane pane = picture->request.pane;
  join.shot->joined(picture, join.work.complete);
  // A slice takes as long to join at any resolution, so there would be nothing to gain from a coarser one.
  if (join.purpose == Purpose::playback && pane == Pane::volume) join_time_ = now - join.start;
  // Even if its screen was replaced meanwhile, the picture is newer than the one that shows.
  if (join.purpose != Purpose::screen || pace_ || !screen_->viewports.contains(pane)) return;
  report_.pictures[pane] = picture;
  ever_pictured_ = true;
}

}  // namespace idx::viewer
