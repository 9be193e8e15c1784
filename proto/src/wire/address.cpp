#include "wire/address.hpp"

#include <arpa/inet.h>

#include <charconv>

#include "idx/error.hpp"

namespace idx::wire {

Address Address::parse(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  if (colon != std::string::npos && colon > 0) {
    Address address{.host = text.substr(0, colon)};
    if (address.host == "localhost") address.host = "127.0.0.1";
    const char* end = text.data() + text.size();
    const auto [stop, failure] = std::from_chars(text.data() + colon + 1, end, address.port);
    if (failure == std::errc{} && stop == end) return address;
  }
  throw Error(ErrorCode::invalid_argument, "'" + text + "' is not an address; write HOST:PORT, such as 127.0.0.1:7000");
}

bool Address::is_loopback() const {
  in_addr number{};
  return host == "[::1]" || (inet_pton(AF_INET, host.c_str(), &number) == 1 && ntohl(number.s_addr) >> 24 == 127);
}

}  // namespace idx::wire
