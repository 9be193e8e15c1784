// The input is a connection file. Nothing connects to its address.

#include "wire/connection_file.hpp"

#include <tuple>

#include "fuzz/target.hpp"
#include "idx/error.hpp"

namespace idx::fuzz {
namespace {

constexpr std::string_view token = "5ec2e7a90b1d4c3f";

auto members_of(const wire::ConnectionInfo& info) {
  return std::tie(info.address.host, info.address.port, info.token, info.host, info.certificate, info.server_name,
                  info.root);
}

wire::ConnectionInfo parse(const std::string& text) {
  try {
    return wire::parse_connection_file(text);
  } catch (const Error& error) {
    // A mutation may have copied it to the address, which errors do quote.
    const std::string entry = R"("token": ")" + std::string(token) + '"';
    const bool only_the_token = text.find(entry) != std::string::npos && text.find(token) == text.rfind(token);
    require(!only_the_token || std::string_view(error.what()).find(token) == std::string_view::npos,
            "no error quotes the token");
    throw;
  }
}

bool run(std::string_view input) {
  wire::ConnectionInfo info;
  if (!accepts([&] { info = parse(std::string(input)); })) return false;
  info.address.is_loopback();
  const std::string path = scratch_folder() / "connection.json";
  wire::write_connection_file(path, info);
  require(members_of(wire::read_connection_file(path)) == members_of(info), "a written file means the same");
  return true;
}

std::vector<std::string> seeds() {
  const std::string start = R"({"token": ")" + std::string(token) + R"(", )";
  return {start + R"("address": "localhost:7000"})",
          start + R"("version": 1, "address": "[::1]:65535", "host": "node", "root": "/d\u00e9j\u00e0", )" +
              R"("certificate": "-----BEGIN CERTIFICATE-----\nAA==\n", "server_name": "idx", "more": [1.5, null]})"};
}

}  // namespace

Target connection_file_target() { return {run, seeds}; }

}  // namespace idx::fuzz
