#include "serve/token.hpp"

#include <sys/random.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace idx::server {

std::string new_token() {
  std::array<unsigned char, 32> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot get random bytes for the token");
  }
  constexpr std::string_view digits = "0123456789abcdef";
  std::string token;
  for (const unsigned char byte : bytes) token += {digits[byte >> 4], digits[byte & 15]};
  return token;
}

bool same_secret(std::string_view secret, std::string_view given) {
  if (secret.size() != given.size()) return false;  // The length is public.
  volatile int difference = 0;                      // So that the compiler cannot leave the loop early.
  for (std::size_t i = 0; i < secret.size(); ++i) difference = difference | (secret[i] ^ given[i]);
  return difference == 0;
}

}  // namespace idx::server
