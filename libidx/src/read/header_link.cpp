#include "read/header_link.hpp"

#include <filesystem>

#include "read/foreign/foreign.hpp"
#include "storage/files.hpp"

namespace idx {

std::string follow_header_link(Storage& storage, const std::string& path) {
  std::error_code failure;
  if (!std::filesystem::is_symlink(path, failure)) return path;
  const auto header = std::make_shared<const Header>(read_header(storage, path));
  const ForeignDataset target{header, &storage, std::filesystem::canonical(path, failure).string()};
  if (failure) return path;
  const bool beside_target = is_partitioned(*header)
                                 ? storage.status(pidx_base(target) + "_0.idx").kind == FileKind::file
                                 : storage.status(parent_of(data_prefix(target))).kind == FileKind::directory;
  return beside_target ? target.path : path;
}

}  // namespace idx
