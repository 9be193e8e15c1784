#include "data/root.hpp"

#include <algorithm>
#include <set>

#include "data/confined_storage.hpp"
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

}  // namespace

Root::Root(const std::string& directory)
    : path_(resolve_root(directory)), storage_(confined_storage(path_, posix_storage())) {}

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
  list_into({}, names);
  std::ranges::sort(names);
  return names;
}

// Links to directories are not followed: they lead out, in circles, or to what is listed anyway.
void Root::list_into(const fs::path& below, std::vector<std::string>& names) const {
  std::set<fs::path> directories;
  std::set<fs::path> data_directories;
  for (const DirectoryEntry& entry : storage_->list((path_ / below).string())) {
    if (entry.name.starts_with('.')) continue;
    const fs::path name = below / entry.name;
    if (entry.kind == FileKind::directory) {
      directories.insert(name);
    } else if (name.extension() == ".idx" && (entry.kind == FileKind::file || is_served_file(name))) {
      names.push_back(name.string());
      data_directories.insert(below / name.stem());
    }
  }
  for (const fs::path& directory : directories) {
    try {
      if (!data_directories.contains(directory)) list_into(directory, names);
    } catch (const Error&) {
      continue;  // A directory that is private, or has just gone, does not hide the others.
    }
  }
}

bool Root::is_served_file(const fs::path& below) const {
  try {
    return storage_->status((path_ / below).string()).kind == FileKind::file;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace idx::server
