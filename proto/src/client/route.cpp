#include "client/route.hpp"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <sstream>

namespace idx::client {
namespace {

namespace fs = std::filesystem;

Error no_default_file(const std::string& place) {
  return {ErrorCode::not_found,
          "there is no connection file in " + place + "; start idx-server, or wait for its job to begin"};
}

std::string newest_file_here() {
  const char* home = std::getenv("HOME");
  if (home == nullptr) throw Error(ErrorCode::not_found, "HOME is not set; name the connection file");
  const fs::path folder = fs::path(home) / ".idx";
  std::pair newest{fs::file_time_type::min(), std::string()};
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with("server") || !name.ends_with(".json")) continue;
    const fs::file_time_type time = entry.last_write_time(absent);
    if (!absent) newest = std::max(newest, {time, entry.path().string()});
  }
  if (newest.second.empty()) throw no_default_file(folder.string());
  return newest.second;
}

std::string this_machine() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// Prints the machine's name, the file's path and whether it can be read, a line each, and then its text.
std::string script_to_read(const std::string& path) {
  const std::string file = path.empty() ? "$(ls -t .idx/server*.json 2>/dev/null | head -n 1)"
                                        : shell_word(path.starts_with("~/") ? path.substr(2) : path);
  return "cd; file=" + file + R"(
uname -n
printf '%s\n' "$file"
if [ -f "$file" ] && [ -r "$file" ]; then echo readable; head -c 1000000 <"$file"; fi
)";
}

}  // namespace

void Router::connect(const Greet& greet) {
  tunnel_.reset();
  if (login_ && !login_->is_alive()) login_.reset();
  if (!login_ && !options_.ssh.destination.empty()) login_.emplace(options_.ssh, stop_);
  if (!options_.connection_file.empty() || last_path_.empty()) {
    follow(read(options_.connection_file), greet);
    return;
  }
  // The server that it had has its data cached.
  try {
    follow(read(last_path_), greet);
  } catch (const LoginFailure&) {
    last_path_.clear();
    throw;
  } catch (const Error&) {
    const Announcement newest = read("");
    if (newest.path == last_path_) throw;
    follow(newest, greet);
  }
}

Router::Announcement Router::read_here(const std::string& path) {
  const std::string file = path.empty() ? newest_file_here() : path;
  return {file, this_machine(), wire::read_connection_file(file)};
}

Router::Announcement Router::read_on_login_node(const std::string& path) {
  std::istringstream output(login_->run(script_to_read(path)));
  Announcement found;
  std::string verdict;
  for (std::string* line : {&found.reader, &found.path, &verdict}) std::getline(output, *line);
  const std::string place = login_->destination() + ":";
  if (found.path.empty()) throw no_default_file(place + "~/.idx");
  if (verdict != "readable") {
    throw Error(ErrorCode::not_found, "cannot read the connection file " + place + found.path +
                                          "; start idx-server, and give the file's path on that machine");
  }
  try {
    found.info = wire::parse_connection_file({std::istreambuf_iterator(output), {}});
  } catch (const Error& error) {
    throw error.in(place + found.path);
  }
  return found;
}

void Router::follow(const Announcement& announcement, const Greet& greet) {
  const wire::ConnectionInfo& info = announcement.info;
  Route route{.info = info, .file = (login_ ? login_->destination() + ":" : "") + announcement.path};
  if (!info.address.is_loopback() && info.certificate.empty()) {
    throw Error(ErrorCode::unsupported, route.file + " has no certificate, so the token would travel to " +
                                            info.address.text() + " without TLS; give the file that idx-server wrote");
  }
  // Open sources would give another run's data under the same names.
  if (!last_root_.empty() && info.root != last_root_) {
    throw Error(ErrorCode::unavailable, "the server of " + last_root_ + " is gone, and " + route.file + " is that of " +
                                            info.root + "; start another, or connect anew");
  }
  if (info.address.is_loopback() && info.host != announcement.reader) route.node = info.host;
  route.server = "the server at " + info.address.text();
  if (login_) {
    route.server += (route.node.empty() ? "" : " on " + route.node) + " through " + login_->destination();
    route.socket = tunnel_.emplace(*login_, info.address, route.node).socket();
  }
  try {
    greet(route);
  } catch (const Error& error) {
    if (tunnel_ && error.code() == ErrorCode::unavailable) tunnel_->throw_if_broken(stop_);
    throw;
  }
  last_path_ = announcement.path;
  last_root_ = info.root;
}

}  // namespace idx::client
