#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "model/bricks/scheduler.hpp"
#include "model/bricks/surveys.hpp"
#include "model/pictures/join.hpp"

namespace idx::viewer {

/// The pictures of one state in all panes, on their way: first the surveys, then the bricks, then the joins.
class Shot {
 public:
  struct Terms {
    std::uint64_t brick_bytes = 0;
    std::uint64_t gpu_bytes = 0;
    bool lossy = false;  ///< Whether the network may change values by what cannot be seen.
    int coarseness = 1;  ///< See Pace.
  };

  /// A picture to make, on any thread.
  struct Join {
    std::vector<Arrivals> arrivals;
    std::uint64_t gpu_bytes;
    Picture picture;
    bool complete;
  };

  /// `earlier` gives those of its finished pictures that are the same in this shot.
  Shot(std::shared_ptr<const Description> description, State state, const Viewports& viewports, const Terms& terms,
       const Shot* earlier = nullptr);

  /// Works out the wants, once the surveys allow, and notes what has failed. If `hasty`, it makes do with a part of
  /// the range over all steps, and is then `provisional`.
  void prepare(Surveys& surveys, const Scheduler& scheduler, bool hasty = false);
  std::vector<Want> wants() const;

  /// How much a pane must have for a join to be worth making.
  enum class Urge : std::uint8_t {
    complete,  ///< All its bricks.
    first,     ///< Or enough for the first picture.
    any,       ///< Or more than its last picture had.
  };
  std::optional<Join> take_join(const Scheduler& scheduler, Urge urge);
  void joined(std::shared_ptr<const Picture> picture, bool complete);
  void fail(const Error& error) { error_ = error; }

  const State& state() const { return state_; }
  const Terms& terms() const { return terms_; }
  const std::optional<Error>& error() const { return error_; }
  /// The whole range has become known since, so another shot would be better.
  bool outdated() const { return provisional_ && range_known_; }
  bool supplied(const Scheduler& scheduler) const;
  /// Whether each pane has a picture, and whether that had all its bricks.
  bool pictured() const;
  bool finished() const;
  bool begun() const { return begun_; }
  bool provisional() const { return provisional_; }
  bool short_of_memory() const;
  Pictures pictures() const;

 private:
  struct Frame {
    Request request{};
    std::uint64_t gpu_bytes = 0;
    Picture begun{};
    std::vector<Want> wants{};
    std::optional<std::uint64_t> joined_missing{};  ///< The bytes that the last join lacked.
    std::shared_ptr<const Picture> picture{};
    bool finished = false;
  };

  bool begin_pictures(Surveys& surveys, bool hasty);
  void work_out_wants();
  void inherit();
  static std::optional<std::uint64_t> missing_bytes(const Frame& frame, const Scheduler& scheduler);

  std::shared_ptr<const Description> description_;
  State state_;
  Terms terms_;
  std::vector<Frame> frames_;
  std::vector<Frame> inheritance_;
  std::optional<Error> error_;
  bool begun_ = false;
  bool provisional_ = false;
  bool range_known_ = false;
  std::size_t next_frame_ = 0;  ///< The panes take turns.
};

}  // namespace idx::viewer
