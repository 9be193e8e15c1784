#include "access/announcement.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "idx/error.hpp"
#include "log.hpp"

namespace idx::server {
namespace {

/// The home directory is the one place that compute nodes and login nodes share everywhere.
std::string default_path() {
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home == '\0') throw Error(ErrorCode::not_found, "HOME is not set; give --connection-file");
  const std::string directory = std::string(home) + "/.idx";
  mkdir(directory.c_str(), S_IRWXU);  // If this fails, so does writing the file, with the cause.
  for (const char* name : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"}) {
    const char* value = std::getenv(name);
    if (value == nullptr || *value == '\0') continue;
    std::string job = value;
    std::ranges::replace_if(job, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
    return directory + "/server-" + job.append(".json");
  }
  return directory + "/server.json";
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
  if (std::error_code ignored; std::filesystem::exists(path_, ignored)) {
    log_warning("replacing " + path_ + "; if its server still runs, clients can no longer find it");
  }
  wire::write_connection_file(path_, info_);
}

Announcement::~Announcement() {
  if (holds_token(path_, info_.token)) std::remove(path_.c_str());
}

}  // namespace idx::server
