#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "idx/view.hpp"

namespace idx::viewer {

/// One writing of one field, as it travelled. With a brick's samples, it names the brick.
struct Series {
  std::string field{};
  std::int64_t step = 0;  ///< Other writers' generations are derived, and need not differ between steps.
  Generation generation = 0;
  double tolerance = 0;

  /// Its own bricks may stand in for those of any tolerance.
  Series exact() const { return {field, step, generation}; }

  auto operator<=>(const Series&) const = default;
};

using BrickKey = std::pair<Series, Lattice>;

/// The bricks of one dataset in memory. For one thread at a time.
///
/// A brick stays, and counts, for as long as anyone else holds it. Of the others the least recently used go first,
/// but roots last, since they give a picture at once.
class BrickCache {
 public:
  using Test = std::function<bool(const Series&, const Brick&)>;

  /// For a brick's place in this cache and in a plan.
  static constexpr std::uint64_t overhead = 512;

  /// Roots are favoured only while they take at most `root_bytes`, as each plane of each step has one.
  explicit BrickCache(std::uint64_t root_bytes) : root_budget_(root_bytes) {}

  /// Gives the brick to use, which is the one that was there already unless that is damaged.
  std::shared_ptr<const Brick> insert(const BrickKey& key, std::shared_ptr<const Brick> brick, bool root);
  /// Null if it is not there, or is damaged and so deserves another try. Counts as a use.
  std::shared_ptr<const Brick> find(const BrickKey& key);
  /// Those that `find` would give.
  std::vector<Lattice> held(const Series& series) const;

  /// These are never found again. Those that are in use still count, until a later call or `shrink_to`.
  void forget(const Test& is_outdated);
  /// False if the bricks that are in use take more than this.
  bool shrink_to(std::uint64_t most);
  std::uint64_t bytes() const { return roots_.bytes + others_.bytes; }

 private:
  struct Entry {
    BrickKey key;
    std::shared_ptr<const Brick> brick;
    bool root;
  };
  using Place = std::list<Entry>::iterator;

  struct Queue {
    std::list<Entry> entries;  ///< The least recently used first.
    std::uint64_t bytes = 0;
  };

  Queue& queue_of(const Entry& entry) { return entry.root ? roots_ : others_; }
  void hide(Place entry);
  Place drop(Place entry);

  std::uint64_t root_budget_;
  Queue roots_;
  Queue others_;
  std::map<BrickKey, Place> places_;  ///< Of all but the damaged and the forgotten, which are only counted.
};

}  // namespace idx::viewer
