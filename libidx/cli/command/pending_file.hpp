#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "idx/storage.hpp"

namespace idx::command {

/// An output file that takes its name only once it is whole. A failure or an interrupt before that leaves no
/// partial file, and keeps the one that was there. One at a time.
class PendingFile {
 public:
  explicit PendingFile(const std::string& path);
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  const std::string& path() const { return path_; }
  /// An empty file, for a library that writes by name. It must have closed it before `publish`.
  const std::string& temporary_path() const { return temporary_; }

  void write(std::uint64_t offset, std::span<const std::byte> bytes);
  void publish();

 private:
  std::string path_;
  std::string temporary_;
  std::unique_ptr<File> file_;
};

}  // namespace idx::command
