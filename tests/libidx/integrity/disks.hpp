#pragma once

// Disks in memory, to be looked at between the operations of a change.

#include "history.hpp"
#include "support/memory_storage.hpp"

namespace idx::test {

using Disk = std::shared_ptr<MemoryStorage>;

/// Between two of these, nothing changes for a reader or for a power cut.
bool changes_disk(const Operation& operation);

Disk copy_of(const Disk& disk);

/// Calls `check` before each operation of `work` that changes the disk. Its errors are kept from the writer.
void at_each_change(const Disk& disk, const std::function<void(const StoragePointer&)>& work,
                    const std::function<void()>& check);

}  // namespace idx::test
