#include "support/memory_storage.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <vector>

#include "idx/error.hpp"

namespace idx::test {
namespace {

std::string parent_of(const std::string& path) { return std::filesystem::path(path).parent_path(); }
std::string name_of(const std::string& path) { return std::filesystem::path(path).filename(); }

}  // namespace

struct MemoryStorage::Node {
  struct Content {
    std::vector<std::byte> bytes;
    std::map<std::string, std::shared_ptr<Node>> entries;
  };
  using Change = std::function<void(Content&)>;

  bool is_directory = false;
  Content now{};
  Content synced{};
  std::vector<Change> unsynced{};

  void change(const Change& change) {
    change(now);
    unsynced.push_back(change);
  }

  /// An empty `from` adds the entry, and an empty `to` removes it. Nothing happens if the change that put it at
  /// `from` was lost.
  void move_entry(const std::shared_ptr<Node>& node, const std::string& from, const std::string& to) {
    change([node, from, to](Content& content) {
      if (!from.empty()) {
        const auto found = content.entries.find(from);
        if (found == content.entries.end() || found->second != node) return;
        content.entries.erase(found);
      }
      if (!to.empty()) content.entries[to] = node;
    });
  }

  void sync() {
    synced = now;
    unsynced.clear();
  }

  std::shared_ptr<Node> survivor(const std::function<bool()>& survives) const {
    auto copy = std::make_shared<Node>(Node{.is_directory = is_directory, .now = synced});
    for (const Change& change : unsynced) {
      if (survives()) change(copy->now);
    }
    for (auto& [name, node] : copy->now.entries) node = node->survivor(survives);
    copy->sync();
    return copy;
  }
};

class MemoryStorage::MemoryFile final : public File {
 public:
  explicit MemoryFile(std::shared_ptr<Node> node) : node_(std::move(node)) {}

  std::size_t read(std::uint64_t offset, std::span<std::byte> bytes) override {
    if (offset >= size()) return 0;
    const std::size_t count = std::min<std::uint64_t>(bytes.size(), size() - offset);
    std::copy_n(node_->now.bytes.data() + offset, count, bytes.data());
    return count;
  }

  std::size_t write(std::uint64_t offset, std::span<const std::byte> bytes) override {
    node_->change([offset, kept = std::vector(bytes.begin(), bytes.end())](Node::Content& content) {
      content.bytes.resize(std::max<std::size_t>(content.bytes.size(), offset + kept.size()));
      std::ranges::copy(kept, content.bytes.data() + offset);
    });
    return bytes.size();
  }

  std::uint64_t size() override { return node_->now.bytes.size(); }
  void sync() override { node_->sync(); }
  bool try_lock() override { return true; }
  void close() override {}

 private:
  std::shared_ptr<Node> node_;
};

MemoryStorage::MemoryStorage() : root_(std::make_shared<Node>(Node{.is_directory = true})) {}

std::shared_ptr<MemoryStorage> MemoryStorage::after_power_cut(const std::function<bool()>& survives) const {
  auto storage = std::make_shared<MemoryStorage>();
  storage->root_ = root_->survivor(survives);
  return storage;
}

std::shared_ptr<MemoryStorage::Node> MemoryStorage::find(const std::string& path) const {
  std::shared_ptr<Node> node = root_;
  for (const auto& name : std::filesystem::path(path).relative_path()) {
    const auto found = node->now.entries.find(name);
    if (found == node->now.entries.end()) return nullptr;
    node = found->second;
  }
  return node;
}

std::shared_ptr<MemoryStorage::Node> MemoryStorage::at(const std::string& path) const {
  if (auto node = find(path)) return node;
  throw Error(ErrorCode::not_found, "there is no " + path);
}

std::unique_ptr<File> MemoryStorage::open(const std::string& path, FileMode mode) {
  const bool exists = find(path) != nullptr;
  if (exists && mode == FileMode::create) throw Error(ErrorCode::already_exists, path + " exists");
  if (!exists && mode != FileMode::read) at(parent_of(path))->move_entry(std::make_shared<Node>(), "", name_of(path));
  return std::make_unique<MemoryFile>(at(path));
}

FileStatus MemoryStorage::status(const std::string& path) {
  const auto node = find(path);
  if (!node) return {};
  return {.kind = node->is_directory ? FileKind::directory : FileKind::file, .size = node->now.bytes.size()};
}

std::vector<DirectoryEntry> MemoryStorage::list(const std::string& directory) {
  std::vector<DirectoryEntry> entries;
  const auto parent = at(directory);
  for (const auto& [name, node] : parent->now.entries) {
    entries.push_back({name, node->is_directory ? FileKind::directory : FileKind::file});
  }
  return entries;
}

void MemoryStorage::make_directory(const std::string& path) {
  if (status(path).kind == FileKind::file) throw Error(ErrorCode::already_exists, path + " is a file");
  if (find(path)) return;
  at(parent_of(path))->move_entry(std::make_shared<Node>(Node{.is_directory = true}), "", name_of(path));
}

void MemoryStorage::rename(const std::string& from, const std::string& to) {
  const auto node = at(from);
  if (const auto old = find(to); old && !old->now.entries.empty()) {
    throw Error(ErrorCode::already_exists, to + " is not empty");
  }
  if (parent_of(from) == parent_of(to)) return at(parent_of(to))->move_entry(node, name_of(from), name_of(to));
  at(parent_of(to))->move_entry(node, "", name_of(to));
  at(parent_of(from))->move_entry(node, name_of(from), "");
}

void MemoryStorage::remove(const std::string& path) {
  const auto node = at(path);
  if (!node->now.entries.empty()) throw Error(ErrorCode::already_exists, path + " is not empty");
  at(parent_of(path))->move_entry(node, name_of(path), "");
}

void MemoryStorage::sync_directory(const std::string& path) { at(path)->sync(); }

}  // namespace idx::test
