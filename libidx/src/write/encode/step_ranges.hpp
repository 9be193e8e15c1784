#pragma once

#include <map>
#include <vector>

#include "core/collectives.hpp"
#include "format/step_record.hpp"
#include "write/encode/range_collector.hpp"
#include "write/output/block_file.hpp"
#include "write/plan/plan.hpp"

namespace idx {

/// Takes a step's ranges from the aggregators to its pyramid. One rank of each partition gathers and stores that
/// partition's pages, and tells rank 0 only their top.
class StepRanges {
 public:
  /// The arguments must outlive it.
  StepRanges(const Header& header, const Job& job, const PyramidShape& shape, const Output& output);

  const PyramidShape& shape() const { return shape_; }
  RangeCollector& collector(const Extent& extent, int field);

  /// Collective. Writes the pyramid's files, and returns the fields' records on rank 0.
  std::vector<FieldRecord> store(Communicator& communicator);
  /// By this rank.
  std::uint64_t stored_bytes() const { return stored_bytes_; }

 private:
  using Collectors = std::map<int, RangeCollector>;
  struct Top {
    std::vector<Totals> totals;
    std::vector<PageEntry> entries;
  };

  Collectors& collectors_of(std::int64_t partition);
  /// The depth of the entries that rank 0 gets. Without partitions, those are the cells.
  int top_depth() const { return shape_.partition_depth > 0 ? shape_.partition_depth : shape_.cell_depth; }
  void gather_in_partitions(Communicator& communicator);
  void store_partition(std::int64_t partition, const Collectors& collectors, Bytes& for_rank_zero);
  std::vector<FieldRecord> store_top(std::map<int, Top>& tops);
  void write(const RangesFile& file);

  const Header& header_;
  const Job& job_;
  const Output& output_;
  PyramidShape shape_;
  std::map<std::int64_t, Collectors> partitions_;
  std::map<std::int64_t, int> writers_;
  std::uint64_t stored_bytes_ = 0;
};

}  // namespace idx
