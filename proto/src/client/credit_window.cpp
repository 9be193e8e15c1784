#include "client/credit_window.hpp"

#include <algorithm>

namespace idx::client {
namespace {

/// What it takes both ends to act on a message. On a fast link, that is most of the delay.
constexpr std::chrono::milliseconds turnaround{5};

/// The server ignores any more.
constexpr std::uint64_t most_bytes = 64 << 20;

}  // namespace

void CreditWindow::consume(std::uint64_t cost, Clock::time_point now, Clock::duration round_trip) {
  granted_ -= static_cast<std::int64_t>(cost);
  if (!current_) {
    current_ = Sample{.start = now};
    return;
  }
  Sample& sample = *current_;
  sample.bytes += cost;
  sample.largest = std::max(sample.largest, cost);
  sample.length = now - sample.start;
  const std::chrono::duration<double> delay = round_trip + turnaround;
  // Any less may have lain in a buffer, and have come out faster than the link can carry it.
  if (sample.length < delay || sample.bytes < size_) return;

  const double product = (sample.bytes + previous_.bytes) * (delay / (sample.length + previous_.length));
  // The server sends while it has any credit, so one byte more than a brick keeps two on their way.
  size_ = std::min(std::max(static_cast<std::uint64_t>(2 * product), sample.largest + 1), most_bytes);
  previous_ = sample;
  current_ = Sample{.start = now};
}

std::uint64_t CreditWindow::take_credit() {
  const std::int64_t credit = std::max<std::int64_t>(0, static_cast<std::int64_t>(size_) - granted_);
  granted_ += credit;
  return credit;
}

void CreditWindow::restart() {
  granted_ = 0;
  pause();
}

}  // namespace idx::client
