#pragma once

#include <cstdint>
#include <utility>

namespace idx::client {

/// Decides how many bytes of bricks may be on their way to the client. Too few leave the link idle; too many make
/// a new view wait behind the old one's bricks.
class CreditWindow {
 public:
  /// Twice the bandwidth-delay product of 200 Mbit/s with a round trip of 40 ms.
  static constexpr std::uint64_t bytes = std::uint64_t{2} << 20;

  /// A response has been used or dropped.
  void consume(std::uint64_t cost) { due_ += cost; }

  bool has_credit() const { return due_ > 0; }

  /// The credit to send now.
  std::uint64_t take_credit() { return std::exchange(due_, 0); }

 private:
  std::uint64_t due_ = bytes;
};

}  // namespace idx::client
