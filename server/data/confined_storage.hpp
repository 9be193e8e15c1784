#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "idx/storage.hpp"

namespace idx::server {

/// For canonical paths. A directory lies below itself.
bool lies_below(const std::filesystem::path& path, const std::filesystem::path& directory);

/// Reads what lies below some directories. All writing fails with ErrorCode::io, and so does any path that, with its
/// links followed, leads elsewhere. That holds also while someone swaps links. It must outlive its files.
class ConfinedStorage final : public Storage {
 public:
  /// The roots are canonical.
  explicit ConfinedStorage(std::vector<std::filesystem::path> roots) : roots_(std::move(roots)) {}

  std::unique_ptr<File> open(const std::string& path, FileMode mode) override;
  FileStatus status(const std::string& path) override;
  std::vector<DirectoryEntry> list(const std::string& directory) override;
  void make_directory(const std::string& path) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void sync_directory(const std::string& path) override;

  std::uint64_t read_bytes() const { return read_bytes_; }

  /// From now on, reading and listing throw ErrorCode::cancelled. That ends a long search.
  void interrupt() { interrupted_ = true; }

 private:
  class ReadOnlyFile;

  /// Where `path` leads. Throws ErrorCode::not_found if nothing is there.
  std::filesystem::path resolve(const std::string& path) const;
  void check_interrupt() const;

  std::vector<std::filesystem::path> roots_;
  std::atomic<std::uint64_t> read_bytes_ = 0;
  std::atomic<bool> interrupted_ = false;
};

}  // namespace idx::server
