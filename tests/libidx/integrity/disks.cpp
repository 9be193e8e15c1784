#include "disks.hpp"

namespace idx::test {

bool changes_disk(const Operation& operation) {
  using enum Operation::Kind;
  return operation.kind == create || operation.kind == write || operation.kind == sync ||
         operation.kind == make_directory || operation.kind == rename || operation.kind == remove ||
         operation.kind == sync_directory;
}

Disk copy_of(const Disk& disk) {
  return disk->after_power_cut([] { return true; });
}

void at_each_change(const Disk& disk, const std::function<void(const StoragePointer&)>& work,
                    const std::function<void()>& check) {
  std::optional<Error> first;
  const auto storage = std::make_shared<FaultyStorage>(disk);
  storage->set_hook([&](const Operation& operation) {
    if (first || !changes_disk(operation)) return;
    if (const auto error = error_of(check)) first = error->in("before " + operation.text());
  });
  work(storage);
  if (first) throw Error(*first);
}

}  // namespace idx::test
