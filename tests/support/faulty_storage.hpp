#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "idx/storage.hpp"

namespace idx::test {

/// One call of a Storage or of one of its files.
struct Operation {
  enum class Kind : std::uint8_t {
    open,    ///< For reading.
    create,  ///< Opening for writing.
    read,
    write,
    size,
    sync,
    lock,
    close,
    status,
    list,
    make_directory,
    rename,
    remove,
    sync_directory,
    make_link,
    read_link,
    set_striping,  ///< `offset` is the count of stripes, and `bytes` their size.
  };

  Kind kind = Kind::open;
  std::string path;  ///< Of a rename, the new one.
  std::uint64_t offset = 0;
  std::size_t bytes = 0;  ///< Of a read or a write. A hook that lowers it shortens the transfer.
  /// A hook that sets this makes a sync, a lock or the setting of stripes report success and do nothing.
  bool skip = false;

  /// Such as "write PATH".
  std::string text() const;
};

/// Passes every operation on to another storage, after showing it to a hook. Safe for several threads, if the hook is.
class FaultyStorage final : public Storage {
 public:
  /// It may throw, sleep, change the operation, or use the files through another storage.
  using Hook = std::function<void(Operation&)>;

  struct Count {
    std::int64_t calls = 0;
    std::uint64_t bytes = 0;  ///< Those that were moved.
  };

  /// It must outlive its files.
  explicit FaultyStorage(std::shared_ptr<Storage> inner = unsynced_storage()) : inner_(std::move(inner)) {}

  /// The operating system's files without the wait for syncs, whose effect only a power cut would show.
  static std::shared_ptr<Storage> unsynced_storage();

  void set_hook(Hook hook);
  Count count(Operation::Kind kind) const;
  void reset_counts();
  /// How many of its files have not been destroyed.
  long open_files() const { return token_.use_count() - 1; }

  std::unique_ptr<File> open(const std::string& path, FileMode mode) override;
  FileStatus status(const std::string& path) override;
  std::vector<DirectoryEntry> list(const std::string& directory) override;
  void make_directory(const std::string& path) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void sync_directory(const std::string& path) override;
  void make_link(const std::string& path, const std::string& destination) override;
  std::string read_link(const std::string& path) override;
  bool set_striping(const std::string& directory, const Striping& striping) override;

 private:
  class WatchedFile;

  Operation announce(Operation operation);
  std::size_t moved(Operation::Kind kind, std::size_t bytes);

  std::shared_ptr<Storage> inner_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Hook> hook_;
  std::map<Operation::Kind, Count> counts_;
  std::shared_ptr<int> token_ = std::make_shared<int>();  ///< Each file holds a copy.
};

enum class Fault : std::uint8_t {
  io_error,     ///< Any operation fails.
  disk_full,    ///< An operation that needs space fails.
  short_write,  ///< A write takes half of its bytes. If the fault lasts, later writes take none.
};

/// Strikes one of the operations that its fault applies to and, if it lasts, all of them from then on.
/// Pass it as a hook with std::ref.
struct Failure {
  Fault fault = Fault::io_error;
  std::int64_t after = 0;  ///< How many of them succeed first.
  bool lasting = false;
  std::string struck{};  ///< The first operation that it struck. Empty if there was none.

  void operator()(Operation& operation);
};

}  // namespace idx::test
