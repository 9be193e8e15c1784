#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "core/hot_buffer.hpp"
#include "write/worker.hpp"

namespace idx {

/// The memory in which samples wait to be written behind the computation.
///
/// Touching a page for the first time costs more than copying it. So the whole budget is reserved once, as addresses
/// only, and each request gets the lowest free ones: the same pages serve again and again, and the rest never exist.
class Staging {
 public:
  /// The bytes are free again once its last copy is gone, on whichever thread.
  using Room = std::shared_ptr<const std::span<std::byte>>;

  explicit Staging(std::size_t limit);
  ~Staging();
  /// Throws what the constructor would.
  static void check_limit(std::size_t limit);

  std::size_t limit() const { return arena_.bytes().size(); }

  /// Waits until there is room for `bytes`, and for `held` more that lie elsewhere. Together they must be within the
  /// limit. A room must not outlive this object.
  Room take(std::size_t bytes, std::size_t held = 0);

  /// Touches, on a thread of its own, the pages that a request for `bytes` would get now. The next request ends that.
  std::future<void> prepare(std::size_t bytes);

 private:
  std::optional<std::size_t> place_for(std::size_t bytes, std::size_t held) const;
  void give_back(std::span<std::byte> bytes, std::size_t held);
  void touch();

  HotBuffer arena_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::map<std::size_t, std::size_t> taken_;  ///< The ends of the rooms, by their starts.
  std::size_t used_ = 0;
  std::size_t touched_ = 0;  ///< No room reaches past this.
  std::atomic<std::size_t> to_touch_ = 0;
  Worker toucher_;
};

}  // namespace idx
