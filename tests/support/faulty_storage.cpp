#include "support/faulty_storage.hpp"

#include <array>

#include "idx/error.hpp"

namespace idx::test {
namespace {

using Kind = Operation::Kind;

bool applies(Fault fault, Kind kind) {
  if (fault == Fault::io_error || kind == Kind::write) return true;
  // Network file systems report a full disk as late as the sync or the close.
  return fault == Fault::disk_full && (kind == Kind::create || kind == Kind::make_directory || kind == Kind::rename ||
                                       kind == Kind::sync || kind == Kind::close || kind == Kind::make_link);
}

}  // namespace

std::string Operation::text() const {
  constexpr std::array names{"open",   "create",         "read",      "write",     "size",           "sync",
                             "lock",   "close",          "status",    "list",      "make_directory", "rename",
                             "remove", "sync_directory", "make_link", "read_link", "set_striping"};
  return names.at(static_cast<std::size_t>(kind)) + (" " + path);
}

class FaultyStorage::WatchedFile final : public File {
 public:
  WatchedFile(FaultyStorage& storage, std::string path, std::unique_ptr<File> inner)
      : storage_(storage), path_(std::move(path)), inner_(std::move(inner)) {}

  std::size_t read(std::uint64_t offset, std::span<std::byte> bytes) override {
    const Operation operation = storage_.announce({Kind::read, path_, offset, bytes.size()});
    return storage_.moved(Kind::read, inner_->read(offset, bytes.first(operation.bytes)));
  }

  std::size_t write(std::uint64_t offset, std::span<const std::byte> bytes) override {
    const Operation operation = storage_.announce({Kind::write, path_, offset, bytes.size()});
    return storage_.moved(Kind::write, inner_->write(offset, bytes.first(operation.bytes)));
  }

  std::uint64_t size() override {
    storage_.announce({Kind::size, path_});
    return inner_->size();
  }

  void sync() override {
    if (!storage_.announce({Kind::sync, path_}).skip) inner_->sync();
  }

  bool try_lock() override { return storage_.announce({Kind::lock, path_}).skip || inner_->try_lock(); }

  void close() override {
    storage_.announce({Kind::close, path_});
    inner_->close();
  }

 private:
  FaultyStorage& storage_;
  std::string path_;
  std::unique_ptr<File> inner_;
  std::shared_ptr<int> token_ = storage_.token_;
};

std::shared_ptr<Storage> FaultyStorage::unsynced_storage() {
  auto storage = std::make_shared<FaultyStorage>(posix_storage());
  storage->set_hook([](Operation& operation) {
    operation.skip = operation.kind == Kind::sync || operation.kind == Kind::sync_directory;
  });
  return storage;
}

void FaultyStorage::set_hook(Hook hook) {
  const std::scoped_lock lock(mutex_);
  hook_ = hook ? std::make_shared<const Hook>(std::move(hook)) : nullptr;
}

FaultyStorage::Count FaultyStorage::count(Kind kind) const {
  const std::scoped_lock lock(mutex_);
  const auto found = counts_.find(kind);
  return found == counts_.end() ? Count{} : found->second;
}

void FaultyStorage::reset_counts() {
  const std::scoped_lock lock(mutex_);
  counts_.clear();
}

Operation FaultyStorage::announce(Operation operation) {
  std::unique_lock lock(mutex_);
  ++counts_[operation.kind].calls;
  const auto hook = hook_;
  lock.unlock();
  if (hook) (*hook)(operation);
  return operation;
}

std::size_t FaultyStorage::moved(Kind kind, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  counts_[kind].bytes += bytes;
  return bytes;
}

std::unique_ptr<File> FaultyStorage::open(const std::string& path, FileMode mode) {
  announce({mode == FileMode::read ? Kind::open : Kind::create, path});
  return std::make_unique<WatchedFile>(*this, path, inner_->open(path, mode));
}

FileStatus FaultyStorage::status(const std::string& path) {
  announce({Kind::status, path});
  return inner_->status(path);
}

std::vector<DirectoryEntry> FaultyStorage::list(const std::string& directory) {
  announce({Kind::list, directory});
  return inner_->list(directory);
}

void FaultyStorage::make_directory(const std::string& path) {
  announce({Kind::make_directory, path});
  inner_->make_directory(path);
}

void FaultyStorage::rename(const std::string& from, const std::string& to) {
  announce({Kind::rename, to});
  inner_->rename(from, to);
}

void FaultyStorage::remove(const std::string& path) {
  announce({Kind::remove, path});
  inner_->remove(path);
}

void FaultyStorage::sync_directory(const std::string& path) {
  if (!announce({Kind::sync_directory, path}).skip) inner_->sync_directory(path);
}

void FaultyStorage::make_link(const std::string& path, const std::string& destination) {
  announce({Kind::make_link, path});
  inner_->make_link(path, destination);
}

std::string FaultyStorage::read_link(const std::string& path) {
  announce({Kind::read_link, path});
  return inner_->read_link(path);
}

bool FaultyStorage::set_striping(const std::string& directory, const Striping& striping) {
  return announce({Kind::set_striping, directory, static_cast<std::uint64_t>(striping.count), striping.bytes}).skip ||
         inner_->set_striping(directory, striping);
}

void Failure::operator()(Operation& operation) {
  const bool first = struck.empty();
  if (!applies(fault, operation.kind) || (first ? after-- > 0 : !lasting)) return;
  if (first) struck = operation.text();
  if (fault == Fault::short_write) {
    operation.bytes = first ? (operation.bytes + 1) / 2 : 0;
    return;
  }
  throw Error(ErrorCode::io, "cannot " + operation.text() +
                                 (fault == Fault::disk_full ? ": No space left on device" : ": Input/output error"));
}

}  // namespace idx::test
