#include "access/announcement.hpp"

#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "idx/error.hpp"

namespace idx::server {
namespace {

/// The home directory is the one place that compute nodes and login nodes share everywhere.
std::string default_path() {
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home == '\0') throw Error(ErrorCode::not_found, "HOME is not set; give --connection-file");
  const std::string directory = std::string(home) + "/.idx";
  mkdir(directory.c_str(), S_IRWXU);  // If this fails, so does writing the file, with the cause.
  const char* job = std::getenv("SLURM_JOB_ID");
  return directory + (job == nullptr ? "/server.json" : "/server-" + std::string(job) + ".json");
}

bool holds_token(const std::string& path, const std::string& token) {
  try {
    return wire::read_connection_file(path).token == token;
  } catch (...) {
    return false;
  }
}

}  // namespace

Announcement::Announcement(const std::string& path, wire::ConnectionInfo info)
    : path_(path.empty() ? default_path() : path), info_(std::move(info)) {
  wire::write_connection_file(path_, info_);
}

Announcement::~Announcement() {
  if (holds_token(path_, info_.token)) std::remove(path_.c_str());
}

}  // namespace idx::server
