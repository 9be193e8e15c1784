#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "idx/storage.hpp"

namespace idx::server {

/// The directory that a server serves.
class Root {
 public:
  /// Throws unless `directory` is one that can be listed.
  explicit Root(const std::string& directory);

  /// Absolute, and with its links resolved.
  const std::filesystem::path& path() const { return path_; }

  /// Reads what lies below the root. It refuses all writing, and every path that leads out, by whatever means.
  const std::shared_ptr<Storage>& storage() const { return storage_; }

  /// The path of a dataset's header. Throws ErrorCode::invalid_argument for a name that no dataset can have.
  std::string header_path(const std::string& name) const;

  /// The names of the datasets that are there now, sorted.
  std::vector<std::string> list() const;

 private:
  void list_into(const std::filesystem::path& below, std::vector<std::string>& names) const;
  bool is_served_file(const std::filesystem::path& below) const;

  std::filesystem::path path_;
  std::shared_ptr<Storage> storage_;
};

}  // namespace idx::server
