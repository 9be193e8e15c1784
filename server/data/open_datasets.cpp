#include "data/open_datasets.hpp"

#include <algorithm>

namespace idx::server {

OpenDatasets::OpenDatasets(Root root, std::uint64_t cache_bytes)
    : root_(std::move(root)), cache_(std::make_shared<Cache>(cache_bytes)) {}

std::shared_ptr<Dataset> OpenDatasets::get(const std::string& name) {
  const std::string path = root_.header_path(name);
  // A header may be removed, or be a link such as latest.idx that comes to lead elsewhere.
  std::error_code absent;
  const std::string key = path + '\n' + std::filesystem::canonical(path, absent).string();
  {
    const std::lock_guard lock(mutex_);
    if (auto dataset = touch(key)) return dataset;
    // What the name once led to may have been deleted, and its open files would keep their space.
    open_.remove_if([&](const Entry& entry) { return entry.first.starts_with(path + '\n'); });
  }
  // A slow file system must not hold up the datasets that are open, so this happens without the lock.
  if (root_.storage()->status(path).kind != FileKind::file) {
    throw Error(ErrorCode::not_found, "the server has no dataset '" + name + "'; see idx-query CONNECTION_FILE list");
  }
  auto opened = std::make_shared<Dataset>(path, DatasetOptions{.storage = root_.storage(), .cache = cache_});

  const std::lock_guard lock(mutex_);
  if (auto dataset = touch(key)) return dataset;
  open_.emplace_front(key, opened);
  if (open_.size() > most_open) open_.pop_back();
  return opened;
}

std::shared_ptr<Dataset> OpenDatasets::touch(const std::string& key) {
  const auto found = std::ranges::find(open_, key, &Entry::first);
  if (found == open_.end()) return nullptr;
  open_.splice(open_.begin(), open_, found);
  return found->second;
}

}  // namespace idx::server
