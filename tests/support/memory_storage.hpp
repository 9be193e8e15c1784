#pragma once

#include <functional>
#include <memory>
#include <string>

#include "idx/storage.hpp"

namespace idx::test {

/// A file system in memory that knows what has been synced. It has no links, its locks always succeed, and its paths
/// start at "/". For one thread.
class MemoryStorage final : public Storage {
 public:
  MemoryStorage();

  /// What a machine could find after a power cut now. `survives` is asked about each write and each change to a
  /// directory that has not been synced. A rename within one directory is one change.
  std::shared_ptr<MemoryStorage> after_power_cut(const std::function<bool()>& survives) const;

  std::unique_ptr<File> open(const std::string& path, FileMode mode) override;
  FileStatus status(const std::string& path) override;
  std::vector<DirectoryEntry> list(const std::string& directory) override;
  void make_directory(const std::string& path) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void sync_directory(const std::string& path) override;

 private:
  struct Node;
  class MemoryFile;

  /// Null if there is none.
  std::shared_ptr<Node> find(const std::string& path) const;
  /// Throws ErrorCode::not_found.
  std::shared_ptr<Node> at(const std::string& path) const;

  std::shared_ptr<Node> root_;
};

}  // namespace idx::test
