#pragma once

// The seam between libidx and the file system. Every call is local, and none keeps a buffer past its return. Failures
// throw idx::Error with the path in the message: ErrorCode::not_found, already_exists or io. libidx may call a Storage
// from several threads at once, so one of your own must allow that.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

struct stat;

namespace idx {

/// An open file. Reads and writes may come from several threads. The destructor closes it and ignores errors.
class File {
 public:
  virtual ~File() = default;

  /// These return the number of bytes moved, which may be fewer than asked for. A read gives 0 only at the end.
  virtual std::size_t read(std::uint64_t offset, std::span<std::byte> bytes) = 0;
  virtual std::size_t write(std::uint64_t offset, std::span<const std::byte> bytes) = 0;

  virtual std::uint64_t size() = 0;
  virtual void sync() = 0;
  /// Takes an exclusive lock that ends with this object or its process. False if someone else has it; true also
  /// where the file system has no locks.
  virtual bool try_lock() = 0;
  /// Network file systems report failed writes as late as this.
  virtual void close() = 0;

  /// A hint that sync will follow, so these bytes may start for the disk now. By default it does nothing.
  virtual void start_sync(std::uint64_t /*offset*/, std::uint64_t /*size*/) {}
};

enum class FileMode : std::uint8_t {
  read,
  create,  ///< For writing. Fails if the file exists.
  update,  ///< For reading and writing. Creates the file if it is absent.
};

enum class FileKind : std::uint8_t { absent, file, directory, link };

struct FileStatus {
  FileKind kind = FileKind::absent;
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;
  std::int64_t block_bytes = 0;  ///< The size that the file system likes requests to have: a stripe, or a block.
};

/// For a Storage that asks the operating system. Dates after 2262 wrap around, and so still differ.
FileStatus file_status(const struct ::stat& status);

struct DirectoryEntry {
  std::string name;
  FileKind kind = FileKind::absent;  ///< Links are not followed.
};

/// How a parallel file system spreads a file. 0 leaves the choice to it.
struct Striping {
  int count = 0;
  std::uint64_t bytes = 0;
};

/// All that libidx asks of a file system.
class Storage {
 public:
  virtual ~Storage() = default;

  virtual std::unique_ptr<File> open(const std::string& path, FileMode mode) = 0;
  /// Follows links. An absent path does not throw.
  virtual FileStatus status(const std::string& path) = 0;
  virtual std::vector<DirectoryEntry> list(const std::string& directory) = 0;
  /// Does nothing if the directory exists. Its parent must.
  virtual void make_directory(const std::string& path) = 0;
  /// Atomic. Replaces a file at `to`.
  virtual void rename(const std::string& from, const std::string& to) = 0;
  /// Removes a file, a link or an empty directory.
  virtual void remove(const std::string& path) = 0;
  /// Makes the directory's entries survive a power cut.
  virtual void sync_directory(const std::string& path) = 0;

  /// Symbolic links, which only the option `targets` needs. By default these throw ErrorCode::unsupported.
  virtual void make_link(const std::string& path, const std::string& destination);
  virtual std::string read_link(const std::string& path);
  /// For the files that will be created in `directory`. False, as by default, where there are no stripes.
  virtual bool set_striping(const std::string& directory, const Striping& striping);
};

/// The operating system's files.
std::shared_ptr<Storage> posix_storage();

}  // namespace idx
