#pragma once

#include <memory>
#include <vector>

#include "read/block_store.hpp"
#include "read/foreign/foreign.hpp"

namespace idx {

/// The blocks of another writer's step, which can say what is stored at a cost that follows the data, not the grid.
class ListedStore {
 public:
  virtual ~ListedStore() = default;

  virtual BlockStore& blocks() = 0;
  /// The first blocks of the files that may hold the field, in rising order.
  virtual std::vector<BlockNumber> files(int field) = 0;
  /// The blocks that one of those files has. Throws ErrorCode::damaged if it cannot say.
  virtual std::vector<BlockNumber> blocks_in(int field, BlockNumber file) = 0;
};

/// Files with block tables, or ARCO's file for each block. The dataset's header must outlive the store.
std::unique_ptr<ListedStore> open_store(const ForeignDataset& dataset, std::int64_t step);

}  // namespace idx
