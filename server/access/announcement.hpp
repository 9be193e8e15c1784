#pragma once

#include <string>

#include "wire/connection_file.hpp"

namespace idx::server {

/// The connection file, for as long as this lives.
class Announcement {
 public:
  /// An empty `path` stands for the default place, in ~/.idx.
  Announcement(const std::string& path, wire::ConnectionInfo info);
  /// Leaves the file if a later server has taken it over.
  ~Announcement();
  Announcement(const Announcement&) = delete;
  Announcement& operator=(const Announcement&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  wire::ConnectionInfo info_;
};

}  // namespace idx::server
