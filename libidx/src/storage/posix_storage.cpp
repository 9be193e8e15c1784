#include "storage/posix_storage.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/magic.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#endif

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "idx/error.hpp"
#include "storage/system_calls.hpp"

namespace idx {
namespace {

/// macOS refuses transfers of 2 GiB and more.
constexpr std::size_t most_bytes = std::size_t{1} << 30;

[[noreturn]] void fail(const char* action, const std::string& path, int number = errno) {
  ErrorCode code = ErrorCode::io;
  if (number == ENOENT || number == ENOTDIR) code = ErrorCode::not_found;
  if (number == EEXIST || number == ENOTEMPTY) code = ErrorCode::already_exists;
  throw Error(code, std::string("cannot ") + action + " " + path + ": " + std::generic_category().message(number));
}

#ifdef __linux__
/// What Lustre takes as the attribute lustre.lov: its lov_user_md_v1, in the machine's byte order.
struct LustreLayout {
  std::uint32_t magic = 0x0bd10bd0;
  std::uint32_t pattern = 1;  ///< RAID 0.
  std::array<std::uint64_t, 2> object{};
  std::uint32_t stripe_bytes = 0;
  std::int16_t stripe_count = 0;   ///< -1 is all.
  std::int16_t first_stripe = -1;  ///< Any.
};
static_assert(sizeof(LustreLayout) == 32);
#endif

/// ext4 books the space for a write page by page, which takes a fifth of its time, unless the space is there already.
/// On network file systems this would cost a round trip. Whatever fails here, the write reports.
void reserve_space([[maybe_unused]] int descriptor, [[maybe_unused]] std::uint64_t offset,
                   [[maybe_unused]] std::size_t size) {
#ifdef __linux__
  constexpr std::size_t least_bytes = std::size_t{512} << 10;
  struct statfs system{};
  if (size >= least_bytes && ::fstatfs(descriptor, &system) == 0 && system.f_type == EXT4_SUPER_MAGIC)
    ::fallocate(descriptor, FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset), static_cast<off_t>(size));
#endif
}

class PosixFile final : public File {
 public:
  PosixFile(std::string path, const std::string& located, int flags)
      : path_(std::move(path)), descriptor_(open_file(located, flags)) {
    if (descriptor_ < 0) fail((flags & O_CREAT) != 0 ? "create" : "open", path_);
  }

  ~PosixFile() override {
    if (descriptor_ >= 0) release();
  }

  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;

  std::size_t read(std::uint64_t offset, std::span<std::byte> bytes) override {
    const auto done = uninterrupted([&] {
      return ::pread(descriptor_, bytes.data(), std::min(bytes.size(), most_bytes), static_cast<off_t>(offset));
    });
    if (done < 0) fail("read", path_);
    return static_cast<std::size_t>(done);
  }

  std::size_t write(std::uint64_t offset, std::span<const std::byte> bytes) override {
    reserve_space(descriptor_, offset, bytes.size());
    const auto done = uninterrupted([&] {
      return ::pwrite(descriptor_, bytes.data(), std::min(bytes.size(), most_bytes), static_cast<off_t>(offset));
    });
    if (done < 0) fail("write", path_);
    return static_cast<std::size_t>(done);
  }

  std::uint64_t size() override {
    struct stat status{};
    if (::fstat(descriptor_, &status) != 0) fail("examine", path_);
    return static_cast<std::uint64_t>(status.st_size);
  }

#ifdef SYNC_FILE_RANGE_WRITE
  void start_sync(std::uint64_t offset, std::uint64_t size) override {
    // It does not wait, so it leaves any error for fsync to report.
    ::sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size), SYNC_FILE_RANGE_WRITE);
  }
#endif

  void sync() override {
#ifdef F_FULLFSYNC
    // On macOS, fsync leaves the data in the drive's cache.
    if (::fcntl(descriptor_, F_FULLFSYNC) == 0) return;
#endif
    // Some file systems cannot sync a directory, and say so with EINVAL.
    if (uninterrupted([&] { return ::fsync(descriptor_); }) != 0 && errno != EINVAL) fail("sync", path_);
  }

  bool try_lock() override {
    if (uninterrupted([&] { return ::flock(descriptor_, LOCK_EX | LOCK_NB); }) != 0) return errno != EWOULDBLOCK;
    locker_ = ::getpid();
    return true;
  }

  void close() override {
    if (release() != 0 && errno != EINTR) fail("finish writing", path_);
  }

 private:
  /// A forked child shares the lock. Closing alone would leave it to the child, and the child must not end it.
  int release() {
    if (locker_ != 0 && locker_ == ::getpid()) ::flock(descriptor_, LOCK_UN);
    return ::close(std::exchange(descriptor_, -1));
  }

  std::string path_;
  int descriptor_;
  pid_t locker_ = 0;
};

class PosixStorage final : public Storage {
 public:
  /// Relative paths start at `start`, or without one at the working directory of the moment.
  explicit PosixStorage(std::string start = "") : start_(std::move(start)) {}

  std::unique_ptr<File> open(const std::string& path, FileMode mode) override {
    int flags = O_RDONLY;
    if (mode == FileMode::create) flags = O_WRONLY | O_CREAT | O_EXCL;
    if (mode == FileMode::update) flags = O_RDWR | O_CREAT | O_NOFOLLOW;
    return std::make_unique<PosixFile>(path, locate(path), flags);
  }

  FileStatus status(const std::string& path) override {
    struct stat status{};
    if (::stat(locate(path).c_str(), &status) != 0) {
      if (errno == ENOENT || errno == ENOTDIR) return {};
      fail("examine", path);
    }
    return file_status(status);
  }

  std::vector<DirectoryEntry> list(const std::string& directory) override {
    std::vector<DirectoryEntry> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(locate(directory), error), end; !error && entry != end;
         entry.increment(error)) {
      std::error_code vanished;
      FileKind kind = FileKind::link;
      if (!entry->is_symlink(vanished)) kind = entry->is_directory(vanished) ? FileKind::directory : FileKind::file;
      if (!vanished) entries.push_back({entry->path().filename().string(), kind});
    }
    if (error) fail("list", directory, error.value());
    return entries;
  }

  void make_directory(const std::string& path) override {
    if (::mkdir(locate(path).c_str(), 0777) == 0) return;
    const int number = errno;
    if (status(path).kind != FileKind::directory) fail("create the directory", path, number);
  }

  void rename(const std::string& from, const std::string& to) override {
    if (std::rename(locate(from).c_str(), locate(to).c_str()) == 0) return;
    const int number = errno;
    fail("rename", from + " to " + to, number);
  }

  void remove(const std::string& path) override {
    if (std::remove(locate(path).c_str()) != 0) fail("remove", path);
  }

  void sync_directory(const std::string& path) override {
    PosixFile(path, locate(path), O_RDONLY | O_DIRECTORY).sync();
  }

  void make_link(const std::string& path, const std::string& destination) override {
    if (::symlink(destination.c_str(), locate(path).c_str()) != 0) fail("create the link", path);
  }

  std::string read_link(const std::string& path) override {
    std::error_code error;
    std::string destination = std::filesystem::read_symlink(locate(path), error).string();
    if (error == std::errc::invalid_argument) throw Error(ErrorCode::not_found, path + " is not a link");
    if (error) fail("read the link", path, error.value());
    return destination;
  }

#ifdef __linux__
  bool set_striping(const std::string& directory, const Striping& striping) override {
    if (!std::in_range<std::uint32_t>(striping.bytes) || !std::in_range<std::int16_t>(striping.count)) return false;
    const LustreLayout layout{.stripe_bytes = static_cast<std::uint32_t>(striping.bytes),
                              .stripe_count = static_cast<std::int16_t>(striping.count)};
    // Stripes only change the speed, so no refusal is worth a step.
    return ::setxattr(locate(directory).c_str(), "lustre.lov", &layout, sizeof(layout), 0) == 0;
  }
#endif

 private:
  std::string locate(const std::string& path) const { return starting_at(start_, path); }

  std::string start_;
};

}  // namespace

FileStatus file_status(const struct ::stat& status) {
#ifdef __APPLE__
  const timespec modified = status.st_mtimespec;
#else
  const timespec modified = status.st_mtim;
#endif
  const std::uint64_t nanoseconds = static_cast<std::uint64_t>(modified.tv_sec) * 1'000'000'000 + modified.tv_nsec;
  const FileKind unless_link = S_ISDIR(status.st_mode) ? FileKind::directory : FileKind::file;
  return {.kind = S_ISLNK(status.st_mode) ? FileKind::link : unless_link,
          .size = static_cast<std::uint64_t>(status.st_size),
          .modified_ns = static_cast<std::int64_t>(nanoseconds),
          .block_bytes = status.st_blksize};
}

std::shared_ptr<Storage> posix_storage() { return std::make_shared<PosixStorage>(); }

std::string working_directory() {
  std::error_code deleted;
  return std::filesystem::current_path(deleted).string();
}

std::string starting_at(const std::string& directory, const std::string& path) {
  if (directory.empty() || path.empty() || path.starts_with('/')) return path;
  return (std::filesystem::path(directory) / path).string();
}

std::shared_ptr<Storage> anchored(std::shared_ptr<Storage> storage) {
  if (dynamic_cast<const PosixStorage*>(storage.get()) == nullptr) return storage;
  return std::make_shared<PosixStorage>(working_directory());
}

}  // namespace idx
