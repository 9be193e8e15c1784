#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "idx/source.hpp"

namespace idx::test {

/// A stream with real plans and no threads. Its events are there at once, and come when the test takes them. Each
/// byte of a brick is its step's number.
class ScriptedStream final : public ViewStream {
 public:
  explicit ScriptedStream(Description description) : description_(std::move(description)) {}

  /// Two of the queued events still come, as they would from a socket.
  std::uint64_t update(const View& view, const HeldBricks& held) override {
    if (events_.size() > 2) events_.erase(events_.begin() + 2, events_.end());
    views.push_back(view);
    const std::uint64_t id = views.size();
    ViewPlan plan = plan_view(description_, view);
    plan.generation = description_.step(view.step).generation;
    events_.push_back({id, plan});
    for (const PlannedBrick& planned : plan.bricks) {
      if (held.generation == plan.generation && std::ranges::count(held.bricks, planned.samples) > 0) continue;
      events_.push_back(
          {id, Brick{.samples = planned.samples, .generation = plan.generation, .error = view.tolerance}});
    }
    events_.push_back({id, ViewDone{}});
    return id;
  }

  std::optional<ViewEvent> next() override {
    if (events_.empty()) return std::nullopt;
    ViewEvent event = std::move(events_.front());
    events_.pop_front();
    if (auto* brick = std::get_if<Brick>(&event.content)) {
      const View& view = views.at(event.view_id - 1);
      const std::size_t bytes = brick->samples.volume() * description_.field(view.field).sample_bytes();
      brick->data.assign(bytes, static_cast<std::byte>(view.step));
      brick->state = state;
      event.transferred_bytes = bytes;
    }
    return event;
  }

  void close() override { events_.clear(); }

  std::vector<View> views;
  BrickState state = BrickState::complete;

 private:
  Description description_;
  std::deque<ViewEvent> events_;
};

}  // namespace idx::test
