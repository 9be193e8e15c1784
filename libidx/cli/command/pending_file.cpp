#include "command/pending_file.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <random>

#include "idx/error.hpp"

namespace idx::command {
namespace {

namespace fs = std::filesystem;

std::atomic<const char*> unfinished_path{nullptr};

extern "C" void remove_unfinished_and_end(int signal) {
  if (const char* path = unfinished_path.load()) unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void remove_on_interrupt(const char* path) {
  unfinished_path = path;
  for (const int signal : {SIGHUP, SIGINT, SIGTERM, SIGXFSZ}) {
    // nohup, and a shell's background jobs, ignore some on purpose.
    if (std::signal(signal, remove_unfinished_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

/// Follows links, which often lead to a larger file system, and which a rename would replace.
fs::path target_of(const std::string& path) {
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  if (!fs::is_directory(target.parent_path())) {
    throw Error(ErrorCode::not_found, "cannot write " + path + ": its directory does not exist; create it first");
  }
  if (fs::exists(target) && !fs::is_regular_file(target)) {
    throw Error(ErrorCode::already_exists, "cannot write " + path + ": it is not a plain file; choose another name");
  }
  return target;
}

}  // namespace

PendingFile::PendingFile(const std::string& path)
    : path_(target_of(path)),
      temporary_(fs::path(path_).replace_filename("idx-" + std::to_string(std::random_device()()) + ".partial")),
      file_(posix_storage()->open(temporary_, FileMode::create)) {
  remove_on_interrupt(temporary_.c_str());
}

PendingFile::~PendingFile() {
  if (file_) unlink(temporary_.c_str());
  unfinished_path = nullptr;
}

void PendingFile::write(std::uint64_t offset, std::span<const std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size();) done += file_->write(offset + done, bytes.subspan(done));
}

void PendingFile::publish() {
  file_->close();
  posix_storage()->rename(temporary_, path_);
  file_.reset();
}

}  // namespace idx::command
