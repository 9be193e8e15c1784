#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "idx/source.hpp"

namespace idx::viewer {

/// One writing of one field.
struct FieldVersion {
  std::string field{};
  std::int64_t step = 0;  ///< Other writers' generations are derived, and need not differ between steps.
  Generation generation = 0;

  auto operator<=>(const FieldVersion&) const = default;
};

/// The bricks of one source, within a byte budget. For one thread at a time.
///
/// The current plan's bricks are never dropped: the view's own budget bounds them. Of the others, the roots of earlier
/// plans go last, since they give a picture at once, and otherwise the least recently planned go first.
class BrickCache {
 public:
  explicit BrickCache(std::uint64_t budget) : budget_(budget) {}

  /// Makes the plan the current one.
  void plan(const FieldVersion& version, const ViewPlan& plan);
  /// A brick that the current plan does not name is dropped.
  void insert(Brick brick);

  /// Null if it is not there.
  std::shared_ptr<const Brick> find(const FieldVersion& version, const Lattice& samples) const;
  /// What a stream need not send. Damaged bricks are left out, so that they get another try.
  HeldBricks held(const FieldVersion& version) const;
  std::uint64_t bytes() const { return bytes_; }

 private:
  using Key = std::pair<FieldVersion, Lattice>;

  /// The lowest is dropped first.
  struct Rank {
    bool pinned;
    std::uint64_t plan;
    int coarseness;

    auto operator<=>(const Rank&) const = default;
  };

  struct Entry {
    std::shared_ptr<const Brick> brick;
    Rank rank;
  };

  void drop(std::map<Key, Entry>::iterator entry);

  std::uint64_t budget_;
  std::uint64_t bytes_ = 0;
  std::map<Key, Entry> entries_;
  std::map<Rank, Key> droppable_;  ///< All that the current plan does not name.
  std::uint64_t plans_ = 0;
  FieldVersion version_;
  std::map<Lattice, Rank> planned_;
};

}  // namespace idx::viewer
