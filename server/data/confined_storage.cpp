// Checking a path and then opening it is a race: a directory on the way can become a link in between. So a path is
// first resolved to one without links and dots, that is checked, and it is then opened name by name, each from its
// parent's descriptor and without following links. What is opened is therefore what was checked, or nothing.
// openat2 does this in one call, but the kernels of many clusters are older than it.
#include "data/confined_storage.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "idx/error.hpp"

namespace idx::server {
namespace fs = std::filesystem;
namespace {

// The directories above a root may allow passing through and not listing.
#ifdef O_PATH
constexpr int pass_through = O_PATH | O_DIRECTORY;
#else
constexpr int pass_through = O_SEARCH;
#endif

/// macOS refuses transfers of 2 GiB and more.
constexpr std::size_t most_read_bytes = std::size_t{1} << 30;

[[noreturn]] void fail(const std::string& action, const std::string& path, int number) {
  throw Error(number == ENOENT ? ErrorCode::not_found : ErrorCode::io,
              "cannot " + action + " " + path + ": " + std::generic_category().message(number));
}

[[noreturn]] void refuse_writing(const std::string& path) {
  throw Error(ErrorCode::io, path + ": the server never writes below its root");
}

class Descriptor {
 public:
  /// Opens `name` in the directory `parent`, unless it is a link. `path` is for messages.
  Descriptor(int parent, const fs::path& name, int flags, const std::string& path) {
    do {
      number_ = openat(parent, name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC);
      // O_NONBLOCK refuses a plain file on which a file server holds a lease, and that is worth the wait.
      if (number_ < 0 && errno == EWOULDBLOCK) {
        number_ = openat(parent, name.c_str(), (flags & ~O_NONBLOCK) | O_NOFOLLOW | O_CLOEXEC);
      }
    } while (number_ < 0 && errno == EINTR);
    if (const int cause = errno; number_ < 0) fail("open", path, cause);
  }
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

Descriptor walk_to(const fs::path& directory, const std::string& path) {
  Descriptor at(AT_FDCWD, "/", pass_through, path);
  for (const fs::path& name : directory.relative_path()) at = Descriptor(at.get(), name, pass_through, path);
  return at;
}

/// Most file systems give the kind with the name, which spares a call for each entry.
FileKind kind_of(const dirent& entry, int directory) {
  if (entry.d_type == DT_LNK) return FileKind::link;
  if (entry.d_type != DT_UNKNOWN) return entry.d_type == DT_DIR ? FileKind::directory : FileKind::file;
  struct stat status{};
  return fstatat(directory, entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 ? file_status(status).kind
                                                                             : FileKind::absent;
}

struct CloseDirectory {
  void operator()(DIR* directory) const { closedir(directory); }
};

}  // namespace

bool lies_below(const fs::path& path, const fs::path& directory) {
  return std::mismatch(directory.begin(), directory.end(), path.begin(), path.end()).first == directory.end();
}

class ConfinedStorage::ReadOnlyFile final : public File {
 public:
  // O_NONBLOCK keeps a named pipe from holding the thread for ever.
  ReadOnlyFile(ConfinedStorage& storage, const fs::path& target, std::string path)
      : storage_(storage),
        path_(std::move(path)),
        file_(walk_to(target.parent_path(), path_).get(), target.filename(), O_RDONLY | O_NONBLOCK | O_NOCTTY, path_) {
    if (!S_ISREG(status().st_mode)) throw Error(ErrorCode::io, path_ + ": not a plain file");
  }

  std::size_t read(std::uint64_t offset, std::span<std::byte> bytes) override {
    while (true) {
      storage_.check_interrupt();
      const ssize_t done =
          pread(file_.get(), bytes.data(), std::min(bytes.size(), most_read_bytes), static_cast<off_t>(offset));
      if (done >= 0) {
        storage_.read_bytes_ += done;
        return done;
      }
      if (const int cause = errno; cause != EINTR) fail("read", path_, cause);
    }
  }

  std::uint64_t size() override { return status().st_size; }
  std::size_t write(std::uint64_t /*offset*/, std::span<const std::byte> /*bytes*/) override { refuse_writing(path_); }
  void sync() override { refuse_writing(path_); }
  bool try_lock() override { refuse_writing(path_); }
  void close() override { const Descriptor closing = std::move(file_); }

 private:
  struct stat status() const {
    struct stat status{};
    if (fstat(file_.get(), &status) != 0) fail("examine", path_, errno);
    return status;
  }

  ConfinedStorage& storage_;
  std::string path_;
  Descriptor file_;
};

std::unique_ptr<File> ConfinedStorage::open(const std::string& path, FileMode mode) {
  if (mode != FileMode::read) refuse_writing(path);
  return std::make_unique<ReadOnlyFile>(*this, resolve(path), path);
}

FileStatus ConfinedStorage::status(const std::string& path) {
  struct stat status{};
  try {
    const fs::path target = resolve(path);
    const Descriptor parent = walk_to(target.parent_path(), path);
    const fs::path name = target.has_filename() ? target.filename() : ".";
    if (fstatat(parent.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) fail("examine", path, errno);
    if (S_ISLNK(status.st_mode)) fail("examine", path, ELOOP);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) throw;
    return {};
  }
  return file_status(status);
}

std::vector<DirectoryEntry> ConfinedStorage::list(const std::string& directory) {
  check_interrupt();
  const fs::path target = resolve(directory);
  if (std::error_code ignored; !fs::is_directory(target, ignored)) fail("list", directory, ENOENT);
  Descriptor readable(walk_to(target, directory).get(), ".", O_RDONLY | O_DIRECTORY, directory);
  const std::unique_ptr<DIR, CloseDirectory> listing(fdopendir(readable.get()));
  if (!listing) fail("list", directory, errno);
  const int number = readable.release();

  std::vector<DirectoryEntry> entries;
  for (errno = 0; const dirent* entry = readdir(listing.get()); errno = 0) {
    const DirectoryEntry found{entry->d_name, kind_of(*entry, number)};
    if (found.name != "." && found.name != ".." && found.kind != FileKind::absent) entries.push_back(found);
  }
  if (errno != 0) fail("list", directory, errno);
  return entries;
}

void ConfinedStorage::make_directory(const std::string& path) { refuse_writing(path); }
void ConfinedStorage::rename(const std::string& from, const std::string& /*to*/) { refuse_writing(from); }
void ConfinedStorage::remove(const std::string& path) { refuse_writing(path); }
void ConfinedStorage::sync_directory(const std::string& path) { refuse_writing(path); }

fs::path ConfinedStorage::resolve(const std::string& path) const {
  std::error_code failure;
  std::error_code ignored;
  fs::path target = fs::canonical(path, failure);
  const bool absent = failure == std::errc::no_such_file_or_directory || failure == std::errc::not_a_directory;
  if (failure && !absent) fail("open", path, failure.value());
  // An absent file outside the roots is refused too, or it would read as samples that were never written.
  if (absent) target = fs::weakly_canonical(path, ignored);
  // That has no answer if the path changes under it, as when a writer renames a step.
  const bool is_inside = std::ranges::any_of(roots_, [&](const fs::path& root) { return lies_below(target, root); });
  if (!is_inside && !target.empty()) {
    throw Error(ErrorCode::io, path + ": it leads outside the server's root; allow that with idx-server --allow-root");
  }
  if (absent) fail("open", path, ENOENT);
  return target;
}

void ConfinedStorage::check_interrupt() const {
  if (interrupted_) throw Error(ErrorCode::cancelled, "the server is stopping");
}

}  // namespace idx::server
