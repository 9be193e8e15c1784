#include "data/confined_storage.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "idx/error.hpp"

namespace idx::server {
namespace fs = std::filesystem;
namespace {

class ConfinedStorage final : public Storage {
 public:
  ConfinedStorage(fs::path root, std::shared_ptr<Storage> inner) : root_(std::move(root)), inner_(std::move(inner)) {}

  std::unique_ptr<File> open(const std::string& path, FileMode mode) override {
    if (mode != FileMode::read) refuse_writing(path);
    const fs::path target = resolve_existing(path);
    // Opening a pipe would hold the thread for ever.
    if (std::error_code ignored; fs::is_other(target, ignored)) throw Error(ErrorCode::io, path + ": not a plain file");
    return inner_->open(target.string(), mode);
  }

  FileStatus status(const std::string& path) override {
    const std::optional<fs::path> target = resolve(path);
    return target ? inner_->status(target->string()) : FileStatus{};
  }

  std::vector<DirectoryEntry> list(const std::string& directory) override {
    return inner_->list(resolve_existing(directory).string());
  }

  void make_directory(const std::string& path) override { refuse_writing(path); }
  void rename(const std::string& from, const std::string& /*to*/) override { refuse_writing(from); }
  void remove(const std::string& path) override { refuse_writing(path); }
  void sync_directory(const std::string& path) override { refuse_writing(path); }

 private:
  [[noreturn]] static void refuse_writing(const std::string& path) {
    throw Error(ErrorCode::io, path + ": the server never writes below its root");
  }

  /// Where `path` leads, or nothing if nothing is there. Only a path without links and dots reaches `inner_`.
  std::optional<fs::path> resolve(const std::string& path) const {
    std::error_code failure;
    std::error_code ignored;
    fs::path target = fs::canonical(path, failure);
    const bool absent = failure == std::errc::no_such_file_or_directory || failure == std::errc::not_a_directory;
    if (failure && !absent) throw Error(ErrorCode::io, path + ": " + failure.message());
    // An absent file outside the root is refused too, or it would read as samples that were never written.
    if (absent) target = fs::weakly_canonical(path, ignored);
    if (std::mismatch(root_.begin(), root_.end(), target.begin(), target.end()).first != root_.end()) {
      throw Error(ErrorCode::io, path + ": it leads outside the server's root; serve a directory that holds it");
    }
    return absent ? std::nullopt : std::optional(target);
  }

  fs::path resolve_existing(const std::string& path) const {
    if (auto target = resolve(path)) return *target;
    throw Error(ErrorCode::not_found, path + ": No such file or directory");
  }

  fs::path root_;
  std::shared_ptr<Storage> inner_;
};

}  // namespace

std::shared_ptr<Storage> confined_storage(fs::path root, std::shared_ptr<Storage> inner) {
  return std::make_shared<ConfinedStorage>(std::move(root), std::move(inner));
}

}  // namespace idx::server
