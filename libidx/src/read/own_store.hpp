#pragma once

#include <functional>
#include <memory>

#include "format/partition.hpp"
#include "read/step_directory.hpp"
#include "read/table_store.hpp"

namespace idx {

/// What the stores of one of libidx's steps share.
struct OwnFiles {
  StepDirectory directory;
  /// Null if it is damaged.
  std::shared_ptr<const StepRecord> record;
  /// Told the field of any block that another program has rewritten.
  std::function<void(int)> note_foreign;
};

/// The blocks of one partition, or of a whole step, in its own numbering. Each must be there if the record says so,
/// and must match its checksum.
class OwnStore final : public TableStore {
 public:
  OwnStore(OwnFiles files, std::shared_ptr<const Partition> partition);

  const Partition& partition() const { return *partition_; }
  std::string path(int field, BlockNumber block) const override;

  /// Looks through the field's entries in the files that hold the levels up to `level`.
  bool has_foreign_blocks(int field, int level);

 private:
  std::optional<bool> expected(int field, BlockNumber block) const override;
  OpenFile open(BlockNumber first_block) override;
  OpenFile open_labelled(BlockNumber first_block) const;
  bool check(int field, BlockNumber block, const EntryBytes& entry, std::span<const std::byte> payload) override;

  OwnFiles files_;
  std::shared_ptr<const Partition> partition_;
};

}  // namespace idx
