#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace idx::client {

/// Decides how many bytes of a view stream may be on their way to the client. Too few leave the link idle; too many
/// make a new view wait behind the old one's bricks. It aims at twice the bandwidth-delay product.
///
/// The bandwidth is the rate at which responses arrive. While the window itself limits that rate, to one window for
/// each round trip, the aim is twice the window. So it grows until the link, the server or the caller is the limit.
class CreditWindow {
 public:
  using Clock = std::chrono::steady_clock;

  /// A response has arrived. `round_trip` is that of the idle link.
  void consume(std::uint64_t cost, Clock::time_point now, Clock::duration round_trip);

  /// The server may have nothing to send, so the time until the next response says nothing about the link.
  void pause() { current_.reset(); }

  std::uint64_t size() const { return size_; }
  bool has_credit() const { return granted_ < static_cast<std::int64_t>(size_); }

  /// The credit to send now.
  std::uint64_t take_credit();

  /// For a new call, whose credit starts at zero.
  void restart();

 private:
  struct Sample {
    Clock::time_point start{};
    std::uint64_t bytes = 0;
    std::uint64_t largest = 0;
    Clock::duration length{};
  };

  std::uint64_t size_ = 512 << 10;
  std::int64_t granted_ = 0;  ///< And not yet consumed. The server's last response may overdraw it.
  std::optional<Sample> current_;
  Sample previous_{};
};

}  // namespace idx::client
