#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "idx/source.hpp"
#include "idx/v1/idx.pb.h"

namespace idx::client {

/// How far a view has come. It turns responses into events, each once however many calls the view takes, and checks
/// each brick against the plan, so that callers can rely on its size.
class ViewProgress {
 public:
  /// Gives nothing for a fragment, for what was given before, and for a response from a later release.
  std::optional<ViewEvent> decode(const v1::ViewResponse& response);

  /// Prepares `update` for a new call, by adding the bricks that have arrived. False if its view is finished.
  bool resume(v1::ViewUpdate& update);

 private:
  using Content = decltype(ViewEvent::content);

  std::optional<Content> content_of(const v1::ViewResponse& response);
  std::optional<Content> take_plan(const v1::ViewPlan& message);
  std::optional<Content> take_brick(const v1::Brick& message);

  std::uint64_t view_id_ = 0;
  std::optional<ViewPlan> plan_;
  Field field_;
  std::map<Lattice, bool> has_arrived_;  ///< For each brick of the plan.
  bool finished_ = false;
  std::string fragments_;
  std::uint64_t unreported_bytes_ = 0;
};

}  // namespace idx::client
