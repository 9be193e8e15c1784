#include "write/staging.hpp"

#include <algorithm>
#include <new>
#include <string>

#include "idx/error.hpp"
#include "write/plan/job.hpp"

namespace idx {
namespace {

/// A request waits for no more than the touching of this many bytes.
constexpr std::size_t touched_at_once = std::size_t{1} << 20;

HotBuffer reserve(std::size_t limit) {
  try {
    return HotBuffer(std::min(limit, std::size_t{1} << 62));
  } catch (const std::bad_alloc&) {
    throw Error(ErrorCode::invalid_argument,
                "staging_limit=" + std::to_string(limit) + " is more memory than a rank can have here; lower it");
  }
}

}  // namespace

Staging::Staging(std::size_t limit) : arena_(reserve(limit)) {}

void Staging::check_limit(std::size_t limit) { reserve(limit); }

Staging::~Staging() { to_touch_ = 0; }

std::optional<std::size_t> Staging::place_for(std::size_t bytes, std::size_t held) const {
  if (used_ + bytes + held > limit()) return std::nullopt;
  std::size_t place = 0;
  for (const auto& [start, end] : taken_) {
    if (start - place >= bytes) break;
    place = end;
  }
  return place + bytes <= limit() ? std::optional(place) : std::nullopt;
}

Staging::Room Staging::take(std::size_t bytes, std::size_t held) {
  to_touch_ = 0;
  // First, so that no room is lost if this fails.
  auto taken = std::make_unique<std::span<std::byte>>();
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [&] { return place_for(bytes, held).has_value(); });
  const std::size_t place = *place_for(bytes, held);
  if (bytes > 0) taken_[place] = place + bytes;
  used_ += bytes + held;
  touched_ = std::max(touched_, place + bytes);
  lock.unlock();
  *taken = arena_.bytes().subspan(place, bytes);
  return {taken.release(), [this, held](const std::span<std::byte>* room) {
            give_back(*room, held);
            delete room;
          }};
}

void Staging::give_back(std::span<std::byte> bytes, std::size_t held) {
  const std::scoped_lock lock(mutex_);
  if (!bytes.empty()) taken_.erase(bytes.data() - arena_.bytes().data());
  used_ -= bytes.size() + held;
  freed_.notify_one();
}

std::future<void> Staging::prepare(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (const auto place = place_for(bytes, 0)) to_touch_ = *place + bytes;
  return toucher_.add([this] { touch(); });
}

void Staging::touch() {
  while (to_touch_ > 0) {
    const std::scoped_lock lock(mutex_);
    const std::size_t end = std::min(to_touch_.load(), touched_ + touched_at_once);
    if (end <= touched_) return;
    for (std::size_t at = touched_; at < end; at += page_bytes) arena_.bytes()[at] = std::byte{};
    touched_ = end;
  }
}

}  // namespace idx
