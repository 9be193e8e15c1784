#include "wire/connection_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <nlohmann/json.hpp>
#include <system_error>

#include "idx/error.hpp"
#include "idx/saved_text.hpp"
#include "wire/text.hpp"

namespace idx::wire {
namespace {

// Added keys keep the version. It rises only if a client that ignores them would go wrong.
constexpr int file_version = 1;
constexpr std::size_t most_file_bytes = 1 << 18;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

[[noreturn]] void malformed(const std::string& reason) {
  throw Error(ErrorCode::invalid_argument, reason + "; give the connection file that idx-server wrote");
}

std::string text_at(const nlohmann::json& object, const std::string& key) {
  const auto found = object.find(key);
  if (found == object.end() || !found->is_string()) malformed("it has no \"" + key + "\"");
  auto text = found->get<std::string>();
  if (text.empty() || !std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) {
    malformed("its \"" + key + "\" is empty or not printable ASCII" + retyping_advice(text));
  }
  return text;
}

nlohmann::json parsed(const std::string& text) {
  try {
    return nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const nlohmann::json::parse_error& error) {
    // The library's own message could show the token.
    const std::size_t offset = error.byte - 1;
    const auto line = 1 + std::ranges::count(text.substr(0, offset), '\n');
    const std::string fault = offset < text.size() ? "line " + std::to_string(line) + " is wrong" : "it ends early";
    malformed("it is not a JSON object, as " + fault + retyping_advice(text, offset));
  } catch (const nlohmann::json::exception&) {
    malformed("it has a number that is too large");
  }
}

}  // namespace

ConnectionInfo parse_connection_file(const std::string& text) {
  const auto object = parsed(saved_text(text));
  if (!object.is_object()) malformed("it is not a JSON object");
  if (object.contains("version") && object["version"] != file_version) {
    throw Error(ErrorCode::unsupported, "its version is not 1; use a client of the server's release");
  }
  ConnectionInfo info{Address::parse(text_at(object, "address")), text_at(object, "token")};
  if (object.contains("host")) info.host = text_at(object, "host");
  if (object.contains("root") && object["root"].is_string()) info.root = object["root"].get<std::string>();
  if (object.contains("certificate")) {
    if (!object["certificate"].is_string() || object["certificate"].get<std::string>().empty())
      malformed("its \"certificate\" is no text");
    info.certificate = object["certificate"].get<std::string>();
    info.server_name = text_at(object, "server_name");
  }
  return info;
}

ConnectionInfo read_connection_file(const std::string& path) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "r"));
  if (!file) {
    const int cause = errno;
    throw Error(cause == ENOENT ? ErrorCode::not_found : ErrorCode::io,
                "cannot read the connection file " + path + ": " + std::generic_category().message(cause) +
                    "; start idx-server, and give the file that it names");
  }
  try {
    std::string text(most_file_bytes, '\0');
    text.resize(std::fread(text.data(), 1, text.size(), file.get()));
    return parse_connection_file(text);
  } catch (const Error& error) {
    throw error.in(path);
  }
}

void write_connection_file(const std::string& path, const ConnectionInfo& info) {
  nlohmann::json object{{"version", file_version}, {"address", info.address.text()}, {"token", info.token}};
  if (!info.host.empty()) object["host"] = info.host;
  if (!info.root.empty()) object["root"] = as_utf8(info.root);
  if (!info.certificate.empty()) {
    object["certificate"] = info.certificate;
    object["server_name"] = info.server_name;
  }
  const std::string text = object.dump(2) + "\n";
  std::string temporary = path + ".XXXXXX";
  const int file = mkstemp(temporary.data());  // Mode 0600.
  const bool written = file >= 0 && write(file, text.data(), text.size()) == std::ssize(text);
  const bool closed = file >= 0 && close(file) == 0;
  if (written && closed && std::rename(temporary.c_str(), path.c_str()) == 0) return;
  const std::string cause = std::generic_category().message(errno);
  if (file >= 0) unlink(temporary.c_str());
  throw Error(ErrorCode::io,
              "cannot write the connection file " + path + ": " + cause + "; choose another with --connection-file");
}

}  // namespace idx::wire
