#pragma once

// Meeting a byte quota. Without a block, a reader repeats coarser samples over its region, and is then off by about
// the spread of the values there over the samples along a block's edge. So a block's worth is that spread, as a part of
// the field's whole range. No block is worth more than its parent, and the best ones that fit form a tree.

#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include "format/stored_blocks.hpp"
#include "idx/communicator.hpp"
#include "write/select/survey.hpp"

namespace idx {

class Quota {
 public:
  using Keep = std::function<void(std::int64_t partition, int field, const std::vector<Coverage>&)>;

  /// The arguments must outlive it.
  Quota(const Header& header, const Partitioning& partitioning, const Demand& demand);

  /// For each partition that this rank decides on: what is wanted without the quota, by field, and its ranks' spreads.
  void add(std::int64_t partition, const std::map<int, std::vector<Coverage>>& wanted,
           const std::vector<Spread>& spreads);

  /// Collective. Unless all fits, tells `keep` what may stay of each field in each of those partitions. Throws on all
  /// ranks if not even their first blocks fit.
  void decide(Communicator& communicator, const Keep& keep);

 private:
  /// One field in one partition.
  struct Share {
    StoredBlocks blocks;
    std::map<int, std::unordered_map<std::uint64_t, Range>> values;  ///< By component and node.
  };
  /// Bytes that are stored if the least key that is kept is at most `key`.
  struct Cost {
    std::uint64_t key = 0;
    std::int64_t bytes = 0;
  };
  /// Gets a block's key and region, and says whether to go on to its children.
  using Visit = std::function<bool(std::uint64_t key, const Coverage&)>;

  void find_whole_ranges(Communicator& communicator);
  void walk(int field, const Share& share, std::uint64_t node, const Box& box, const Visit& visit) const;
  void walk(std::int64_t partition, int field, const Share& share, const Visit& visit) const;
  void add_costs(std::int64_t number, const std::map<int, Share>& shares, std::vector<Cost>& costs) const;
  static std::uint64_t least_key_that_fits(std::vector<Cost> costs, std::int64_t room, Communicator& communicator);

  const Header& header_;
  const Partitioning& partitioning_;
  const Demand& demand_;
  /// The range pyramids are charged as a whole where they are small, and otherwise block by block.
  std::int64_t pyramid_bytes_ = 0;
  std::map<int, std::int64_t> block_bytes_;
  std::map<std::int64_t, std::map<int, Share>> partitions_;
  std::map<int, std::vector<Range>> whole_ranges_;  ///< By field and component.
};

}  // namespace idx
