#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "data/confined_storage.hpp"

namespace idx::server {

/// The directory that a server serves.
class Root {
 public:
  /// Links and filename templates may also lead into the `further` directories. Throws unless all can be listed.
  explicit Root(const std::string& directory, const std::vector<std::string>& further = {});

  /// Absolute, and with its links resolved.
  const std::filesystem::path& path() const { return path_; }

  const std::shared_ptr<ConfinedStorage>& storage() const { return storage_; }

  /// The path of a dataset's header. Throws ErrorCode::invalid_argument for a name that no dataset can have.
  std::string header_path(const std::string& name) const;

  /// The names of the datasets that are there now, sorted.
  std::vector<std::string> list() const;

 private:
  void list_into(const std::filesystem::path& below, std::set<std::filesystem::path>& followed,
                 std::vector<std::string>& names) const;
  FileKind kind_behind_link(const std::filesystem::path& below) const;

  std::filesystem::path path_;
  std::shared_ptr<ConfinedStorage> storage_;
};

}  // namespace idx::server
