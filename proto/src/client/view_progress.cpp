#include "client/view_progress.hpp"

#include "wire/messages.hpp"

namespace idx::client {

std::optional<ViewEvent> ViewProgress::decode(const v1::ViewResponse& response) {
  if (response.view_id() != view_id_) *this = {};
  view_id_ = response.view_id();
  if (finished_) return std::nullopt;
  unreported_bytes_ += response.ByteSizeLong();

  v1::ViewResponse joined;
  if (response.has_fragment()) {
    fragments_ += response.fragment().data();
    if (!response.fragment().last()) return std::nullopt;
    if (!joined.ParseFromString(std::exchange(fragments_, {}))) wire::refuse("its fragments make no message");
  }
  std::optional<Content> content = content_of(response.has_fragment() ? joined : response);
  if (!content) return std::nullopt;
  finished_ = std::holds_alternative<ViewDone>(*content) || std::holds_alternative<Error>(*content);
  return ViewEvent{view_id_, std::move(*content), std::exchange(unreported_bytes_, 0)};
}

std::optional<ViewProgress::Content> ViewProgress::content_of(const v1::ViewResponse& response) {
  if (response.has_plan()) return take_plan(response.plan());
  if (response.has_brick()) return take_brick(response.brick());
  if (response.has_done()) return ViewDone{};
  if (response.has_error()) return wire::from_wire(response.error());
  return std::nullopt;
}

std::optional<ViewProgress::Content> ViewProgress::take_plan(const v1::ViewPlan& message) {
  ViewPlan plan = wire::from_wire(message);
  const Field field = wire::from_wire(message.field());
  if (plan_) {
    if (plan == *plan_ && field == field_) return std::nullopt;
    return Error(ErrorCode::stale, "the step was replaced while the connection was lost; ask for the view again");
  }
  plan_ = plan;
  field_ = field;
  for (const PlannedBrick& brick : plan.bricks) has_arrived_[brick.samples] = false;
  return plan;
}

std::optional<ViewProgress::Content> ViewProgress::take_brick(const v1::Brick& message) {
  const auto planned = has_arrived_.find(wire::from_wire(message.samples()));
  if (planned == has_arrived_.end() || message.generation() != plan_->generation) {
    wire::refuse("a brick is not in its view's plan");
  }
  if (std::exchange(planned->second, true)) return std::nullopt;
  return wire::from_wire(message, field_);
}

bool ViewProgress::resume(v1::ViewUpdate& update) {
  fragments_.clear();
  if (update.view_id() != view_id_) return true;
  if (finished_) return false;
  if (!plan_) return true;

  const HeldBricks before = wire::from_wire(update.held());
  if (before.generation == plan_->generation) {
    for (const Lattice& brick : before.bricks) {
      if (const auto planned = has_arrived_.find(brick); planned != has_arrived_.end()) planned->second = true;
    }
  }
  HeldBricks held{.generation = plan_->generation};
  for (const auto& [brick, has_arrived] : has_arrived_) {
    if (has_arrived) held.bricks.push_back(brick);
  }
  *update.mutable_held() = wire::to_wire(held);
  return true;
}

}  // namespace idx::client
