#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "model/pace.hpp"
#include "model/pictures/shot.hpp"
#include "model/session.hpp"

namespace idx::viewer {

/// A screen, as the window has sent it.
struct ScreenOrder {
  Screen screen{};
  std::uint64_t serial = 0;
  /// The serial of the last screen that chose its step. During playback, the others only repeat an earlier one.
  std::uint64_t last_seek = 0;
};

struct FigureOrder {
  State state{};
  Viewports viewports{};
  Ticket::Flag cancelled{};
  std::function<void(Pictures)> done{};
  std::function<void(const Error&)> failed{};
};

/// What has come of the screen with this serial.
struct Report {
  std::uint64_t serial = 0;
  std::shared_ptr<const Description> description{};  ///< If the steps have changed.
  Pictures pictures{};
  std::optional<std::int64_t> step{};
  bool is_frame = false;  ///< The pictures are of playback, and belong with the step.
  std::optional<Error> error{};
  bool loading = false;
  bool short_of_memory = false;
};

/// Decides which shots are under way: the screen's, those that playback fetches ahead, and a figure's. It has no
/// threads and never waits.
class Director {
 public:
  enum class Purpose : std::uint8_t { screen, playback, figure };

  struct Join {
    std::shared_ptr<Shot> shot;
    Shot::Join work;
    Clock::time_point start;
    Purpose purpose;
  };

  /// `terms` are those of a shot that has the budgets to itself, and is lossy if the state allows.
  Director(Scheduler& scheduler, Surveys& surveys, const Shot::Terms& terms, std::function<Clock::time_point()> now);

  void set_description(std::shared_ptr<const Description> description);
  void show(ScreenOrder order) { waiting_ = std::move(order); }
  void add_figure(FigureOrder order) { figures_.push_back(std::move(order)); }

  /// Moves everything on. Playback stands still until the window has taken its last frame.
  Report advance(bool frame_taken);
  /// When to advance at the latest, even if nothing happens.
  Clock::time_point deadline() const;

  std::optional<Join> take_join();
  /// `error` is that of the join.
  void joined(Join join, const std::optional<Error>& error);

 private:
  void adopt_screen();
  void adopt_steps();
  void settle_step();
  void reshoot();
  std::shared_ptr<Shot> shot_of(std::int64_t step, const Shot* earlier) const;
  bool starts_over(const Shot& shot, int& restarts);
  void advance_figure();
  void advance_still();
  void advance_playback();
  Pace::Arrival arrival_of_next_frame() const;
  void show_next_frame();
  void report_error(const Error& error);
  std::optional<Shot::Join> join_for(Shot& shot);
  void forget_holes();
  bool loading() const;

  Scheduler& scheduler_;
  Surveys& surveys_;
  const Shot::Terms terms_;
  const std::function<Clock::time_point()> now_;
  std::shared_ptr<const Description> description_;

  std::optional<ScreenOrder> waiting_;
  std::optional<Screen> screen_;  ///< With the step that shows, or is to.
  Report report_;
  Clock::time_point screen_since_{};
  std::optional<Clock::time_point> failing_since_;  ///< With no picture in between.
  std::optional<std::int64_t> visited_step_;
  bool screen_answered_ = true;  ///< A picture or an error has come of it.
  bool error_reported_ = false;
  bool inheritance_reported_ = false;
  bool steps_changed_ = false;
  int restarts_ = 0;

  /// The screen's; or in playback, those of the next steps.
  std::deque<std::shared_ptr<Shot>> shots_;
  std::optional<Pace> pace_;
  Clock::duration join_time_{};  ///< Of the volume in the frame that is due next.
  Clock::time_point rest_until_{};
  bool ever_pictured_ = false;
  bool frame_taken_ = true;

  std::deque<FigureOrder> figures_;
  std::shared_ptr<Shot> figure_;  ///< Of the first.
  int figure_restarts_ = 0;
};

}  // namespace idx::viewer
