#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "model/brick_cache.hpp"
#include "model/join.hpp"

namespace idx::viewer {

struct Budgets {
  std::uint64_t cache_bytes = std::uint64_t{512} << 20;
  std::int64_t volume_texels = std::int64_t{32} << 20;  ///< Of two bytes each.
};

/// Turns requests into views, and a stream's events into the makings of pictures. It has no threads and never waits.
class Scheduler {
 public:
  /// A picture without textures, and what to join into it.
  struct Work {
    Picture picture;
    Arrivals arrivals;
  };

  Scheduler(std::shared_ptr<const Description> description, const Budgets& budgets);

  /// Replaces the stream's view. From now on, the events of earlier ones are dropped.
  void ask(ViewStream& stream, const Request& request, const StepValues& values);
  /// Drops the events of all views so far.
  void cancel() { asked_.reset(); }

  /// Throws the error that ends the latest view. That is ErrorCode::stale if the step is no longer the one that its
  /// values were taken from.
  void receive(ViewEvent event);

  /// Whether there is something to show that the last work did not have.
  bool has_work() const;
  bool has_final_work() const { return has_work() && planned_->picture.status.final; }
  Work take_work();

 private:
  struct Job {
    std::uint64_t view_id = 0;
    Picture picture{};
    FieldVersion version{};
    std::shared_ptr<const ViewPlan> plan{};
  };

  View view_for(const Picture& picture) const;
  void adopt(ViewPlan plan);
  void check(const Brick& brick) const;
  std::vector<Piece> surroundings();

  std::shared_ptr<const Description> description_;
  Budgets budgets_;
  BrickCache cache_;
  std::shared_ptr<Job> asked_;
  /// The latest job that has a plan. While the camera keeps moving, this is not the one asked for last.
  std::shared_ptr<Job> planned_;
  bool changed_ = false;
  std::map<Lattice, PlannedBrick> seen_;  ///< The bricks of all plans since the volume or the plane changed.
};

}  // namespace idx::viewer
