#include "model/pace.hpp"

#include <algorithm>
#include <utility>

namespace idx::viewer {
namespace {

constexpr int coarsest = 32;
constexpr int most_frames_before_refining = 192;

Pace::Time::duration period_of(double frames_per_second) {
  return std::chrono::duration_cast<Pace::Time::duration>(std::chrono::duration<double>(1 / frames_per_second));
}

}  // namespace

Pace::Pace(double frames_per_second, Time now) : period_(period_of(frames_per_second)), due_(now + period_) {}

void Pace::set_rate(double frames_per_second, Time now) {
  period_ = period_of(frames_per_second);
  due_ = std::min(due_, now + period_);
}

void Pace::shown(int coarseness, Arrival arrival, Time now) {
  // A little lateness is made up for. After more, catching up would look like a jump.
  due_ = std::max(due_ + period_, now + period_ / 2);
  if (coarseness != coarseness_) return;  // It was asked for before the last change, and says nothing about that.
  early_frames_ = arrival == Arrival::early ? early_frames_ + 1 : 0;
  if (arrival == Arrival::late) {
    // Each failed try makes the next one rarer, so that the picture does not pump.
    if (std::exchange(trying_finer_, false)) {
      frames_before_refining_ = std::min(4 * frames_before_refining_, most_frames_before_refining);
    }
    coarseness_ = std::min(2 * coarseness_, coarsest);
  } else if (coarseness_ > 1 && early_frames_ >= frames_before_refining_) {
    coarseness_ /= 2;
    early_frames_ = 0;
    trying_finer_ = true;
  }
}

}  // namespace idx::viewer
