#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "idx/source.hpp"
#include "model/bricks/brick_cache.hpp"

namespace idx::viewer {

class DiskCache;

using Clock = std::chrono::steady_clock;

/// The bricks of a view that someone wants.
struct Want {
  View view{};
  Generation generation = 0;
  std::size_t sample_bytes = 0;
  std::uint64_t bytes = 0;  ///< The memory that they may take. With less than `demand_of`, the view is coarser.

  bool operator==(const Want&) const = default;
};

/// The memory in which a view can use all of its byte budget.
std::uint64_t demand_of(const View& view, std::size_t sample_bytes);

/// Sets the wants' bytes: those that demand little get all, and the others equal parts of what is left.
void share_out(const std::vector<Want*>& wants, std::uint64_t bytes);

/// What has arrived for a want.
struct Supply {
  std::shared_ptr<const ViewPlan> plan{};
  std::vector<std::shared_ptr<const Brick>> bricks{};  ///< In the plan's order, and null for those still to come.
  std::uint64_t missing_bytes = 0;
  std::optional<Error> error{};

  bool complete() const { return plan && missing_bytes == 0; }
  /// Until the root is here, an older picture is better than a blank.
  bool drawable() const { return plan && (bricks.empty() || bricks.front()); }
};

/// Meets the wants of all panes and layers from memory, from disk and from streams. It has no threads and never waits.
///
/// Each want that is under way has a stream to itself, as a stream carries one view. A stream's producer works only a
/// little ahead of its reader, so the order of work is set by who may read. That wastes nothing, whereas taking turns
/// on one stream would cost a round trip, and the bricks in flight, at each turn.
class Scheduler {
 public:
  /// The most urgent first. The wants of one rank refine together.
  using Ranks = std::vector<std::vector<Want>>;
  using Keepsake = std::pair<BrickKey, std::shared_ptr<const Brick>>;

  /// The bricks never take more than `budget`, including those that were handed out and are still held.
  Scheduler(std::uint64_t budget, std::function<Clock::time_point()> now);

  /// Replaces all wants. Those that stay go on, and the others' bricks are kept while there is room. A want is asked
  /// for only once its bytes, and those of all before it, are reserved.
  void want(const Ranks& ranks);
  /// Null if that is not wanted.
  const Supply* supply(const Want& want) const;

  /// The wants that have such bricks keep them.
  void forget(const BrickCache::Test& is_outdated) { cache_.forget(is_outdated); }

  /// A stream must be removed before it ends.
  void add_stream(ViewStream& stream);
  void remove_stream(ViewStream& stream, const Error& reason);
  bool is_idle(const ViewStream& stream) { return job_on(stream) == nullptr; }
  /// How many wants have their bytes, but no stream.
  std::size_t streams_lacking() const;
  /// Ends those wants.
  void fail_lacking(const Error& reason);

  /// Whether it is this stream's turn. The answer can also change with time.
  bool may_read(const ViewStream& stream);
  /// Drops the events of views that were replaced. Gives a brick that is worth storing on disk.
  std::optional<Keepsake> receive(const ViewStream& stream, ViewEvent event);

  void use_disk(const DiskCache& disk) { disk_ = &disk; }
  /// What to load from disk next, in the same order of urgency. One load at a time.
  std::optional<BrickKey> next_load();
  void loaded(const BrickKey& key, std::optional<Brick> brick);

  /// While the server is lost, plans are made here from this description, so that cached views still work.
  void work_alone(std::shared_ptr<const Description> description);

  std::uint64_t bytes() const { return cache_.bytes(); }
  /// Rises whenever a want becomes drawable, is complete or has failed.
  std::uint64_t milestones() const { return milestones_; }

 private:
  struct Job {
    Want want{};
    std::size_t rank = 0;
    View view{};  ///< Within the want's bytes.
    bool admitted = false;
    Supply supply{};
    std::uint64_t planned_bytes = 0;
    std::multimap<Lattice, std::size_t> awaited{};
    std::deque<BrickKey> on_disk{};

    ViewStream* stream = nullptr;
    std::uint64_t view_id = 0;
    bool answered = false;  ///< The stream has sent its plan.
    bool drained = false;   ///< And all the bricks that it is going to.
    std::uint64_t missing_when_drained = 0;
    Clock::time_point last_heard{};

    Series series() const { return {view.field, view.step, want.generation, view.tolerance}; }
    bool lacks_stream() const { return admitted && !stream && !supply.complete() && !supply.error; }
    std::uint64_t arrived_bytes() const { return planned_bytes - supply.missing_bytes; }
  };

  Job* job_on(const ViewStream& stream);
  void dispatch();
  void release(Job& job);
  void fail(Job& job, const Error& error);
  void ask(Job& job);
  HeldBricks held_for(const Job& job) const;
  void take_plan(Job& job, ViewPlan plan);
  void plan_alone(Job& job);
  void adopt(Job& job, std::shared_ptr<const ViewPlan> plan);
  void offer(const BrickKey& key, std::shared_ptr<const Brick> brick);
  void ask_again_if_short(Job& job);
  bool make_room();

  const std::uint64_t budget_;
  const std::function<Clock::time_point()> now_;
  BrickCache cache_;
  const DiskCache* disk_ = nullptr;
  std::list<Job> jobs_;  ///< The most urgent first.
  std::vector<ViewStream*> streams_;
  std::shared_ptr<const Description> alone_with_;
  /// The newest first. The source leaves out what is transparent or not stored, which a plan made here cannot know.
  std::deque<std::pair<Want, std::shared_ptr<const ViewPlan>>> recent_plans_;
  std::uint64_t milestones_ = 0;
};

}  // namespace idx::viewer
