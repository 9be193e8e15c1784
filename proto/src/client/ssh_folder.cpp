#include "client/ssh_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string_view>

namespace idx::client {
namespace {

/// A socket's path has room for about 100 bytes, ssh gives a meaning to '%' in it, and gRPC reads it as a URI.
std::string temporary_directory() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string_view path = chosen == nullptr ? "" : chosen;
  return std::string(path.starts_with('/') && path.size() <= 60 && path.find_first_of("%?#") == path.npos ? path
                                                                                                          : "/tmp");
}

// Its input ends when this process does, however that happens.
constexpr const char* janitor_script =
    R"(read -r ward; read -r nothing; [ -z "$ward" ] || kill -TERM "$ward"; rm -rf "$1")";

}  // namespace

SshFolder::SshFolder() : path_(temporary_directory() + "/idx-ssh-XXXXXX") {
  const std::string action = "make a folder in " + temporary_directory();
  check_system(mkdtemp(path_.data()) == nullptr ? -1 : 0, action);
  try {
    start_janitor();
  } catch (...) {
    std::filesystem::remove_all(path_);
    throw;
  }
}

SshFolder::~SshFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void SshFolder::start_janitor() {
  lifeline_ = make_pipe("lifeline");
  const Descriptor input = Descriptor::open(path("lifeline"), O_RDONLY);
  janitor_.emplace(Command{.words = {"/bin/sh", "-c", janitor_script, "idx-ssh", path_}, .input = input.number()});
}

void SshFolder::guard(const Process& process) const {
  check_system(lifeline_.write(std::to_string(process.target()) + "\n") ? 0 : -1, "write to a pipe");
}

Descriptor SshFolder::make_pipe(const std::string& name) const {
  check_system(mkfifo(path(name).c_str(), S_IRUSR | S_IWUSR), "make a pipe for ssh");
  return Descriptor::open(path(name), O_RDWR | O_NONBLOCK);
}

SshFolder::Spool SshFolder::make_spool() const {
  const std::string file = path("spool");
  Spool spool{Descriptor::open(file, O_WRONLY | O_CREAT | O_EXCL | O_APPEND), Descriptor::open(file, O_RDONLY)};
  unlink(file.c_str());
  return spool;
}

}  // namespace idx::client
