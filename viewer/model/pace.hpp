#pragma once

#include <chrono>
#include <cstdint>

namespace idx::viewer {

/// When playback shows its next frame, and how much resolution it gives up to keep to that.
class Pace {
 public:
  using Time = std::chrono::steady_clock::time_point;

  enum class Arrival : std::uint8_t {
    late,     ///< The frame was shown without all of its bricks, or took longer to join than it lasts.
    in_time,  ///< It had them all.
    early,    ///< And so had the frame after it.
  };

  Pace(double frames_per_second, Time now);

  void set_rate(double frames_per_second, Time now);
  Time due() const { return due_; }
  Time::duration period() const { return period_; }
  /// For frames that are asked for now: how many times more pixels a sample may cover. A power of two.
  int coarseness() const { return coarseness_; }

  /// Notes a frame that was asked for with `coarseness`.
  void shown(int coarseness, Arrival arrival, Time now);

 private:
  Time::duration period_;
  Time due_;
  int coarseness_ = 1;
  int early_frames_ = 0;
  int frames_before_refining_ = 3;
  bool trying_finer_ = false;
};

}  // namespace idx::viewer
