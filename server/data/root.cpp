#include "data/root.hpp"

#include <algorithm>
#include <iterator>
#include <map>

#include "idx/error.hpp"

namespace idx::server {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t most_name_bytes = 1024;

fs::path resolve_root(const std::string& directory) {
  std::error_code failure;
  fs::path path = fs::canonical(directory, failure);
  const auto listing = failure ? fs::directory_iterator() : fs::directory_iterator(path, failure);
  if (failure) {
    throw Error(
        failure == std::errc::no_such_file_or_directory ? ErrorCode::not_found : ErrorCode::io,
        "cannot serve " + directory + ": " + failure.message() + "; give the directory that holds the datasets");
  }
  return path;
}

std::vector<fs::path> with_further(const fs::path& root, const std::vector<std::string>& further) {
  std::vector<fs::path> roots{root};
  std::ranges::transform(further, std::back_inserter(roots), resolve_root);
  return roots;
}

}  // namespace

Root::Root(const std::string& directory, const std::vector<std::string>& further)
    : path_(resolve_root(directory)), storage_(std::make_shared<ConfinedStorage>(with_further(path_, further))) {}

std::string Root::header_path(const std::string& name) const {
  const auto refuse = [](const std::string& reason) {
    throw Error(ErrorCode::invalid_argument, reason + "; give a header's path below the server's root, as listed");
  };
  if (name.empty()) refuse("the dataset's name is empty");
  if (name.size() > most_name_bytes) refuse("the dataset's name is too long");
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; })) {
    refuse("the dataset's name has a control character");
  }
  const fs::path below(name);
  if (below.is_absolute() || std::find(below.begin(), below.end(), "..") != below.end()) {
    refuse("the name '" + name + "' may lead outside the root");
  }
  if (below.extension() != ".idx") refuse("the name '" + name + "' does not end in .idx");
  return (path_ / below).lexically_normal().string();
}

std::vector<std::string> Root::list() const {
  std::vector<std::string> names;
  std::set<fs::path> followed;
  list_into({}, followed, names);
  std::ranges::sort(names);
  return names;
}

void Root::list_into(const fs::path& below, std::set<fs::path>& followed, std::vector<std::string>& names) const {
  std::map<fs::path, bool> directories;  // And whether each is a link.
  std::set<fs::path> data_directories;
  for (const DirectoryEntry& entry : storage_->list((path_ / below).string())) {
    if (entry.name.starts_with('.')) continue;
    const fs::path name = below / entry.name;
    const bool is_link = entry.kind == FileKind::link;
    const FileKind kind = is_link ? kind_behind_link(name) : entry.kind;
    if (kind == FileKind::directory) {
      directories.emplace(name, is_link);
    } else if (kind == FileKind::file && name.extension() == ".idx") {
      names.push_back(name.string());
      data_directories.insert(below / name.stem());
    }
  }
  for (const auto& [directory, is_link] : directories) {
    if (data_directories.contains(directory)) continue;
    if (is_link) {
      // Only into further roots, and once: other links lead in circles, or to what is listed anyway.
      std::error_code failure;
      const fs::path target = fs::canonical(path_ / directory, failure);
      const auto holds_target = [&](const fs::path& seen) { return lies_below(target, seen); };
      if (failure || holds_target(path_) || std::ranges::any_of(followed, holds_target)) continue;
      followed.insert(target);
    }
    try {
      list_into(directory, followed, names);
    } catch (const Error&) {
      continue;  // A directory that is private, or has just gone, does not hide the others.
    }
  }
}

FileKind Root::kind_behind_link(const fs::path& below) const {
  try {
    return storage_->status((path_ / below).string()).kind;
  } catch (const Error&) {
    return FileKind::absent;
  }
}

}  // namespace idx::server
