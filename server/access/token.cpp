#include "access/token.hpp"

#include <openssl/crypto.h>
#include <openssl/rand.h>

#include <array>

#include "idx/error.hpp"

namespace idx::server {

std::string new_token() {
  std::array<unsigned char, 32> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) throw Error(ErrorCode::internal, "OpenSSL has no random bytes");
  constexpr std::string_view digits = "0123456789abcdef";
  std::string token;
  for (const unsigned char byte : bytes) token += {digits[byte >> 4], digits[byte & 15]};
  return token;
}

bool same_secret(std::string_view secret, std::string_view given) {
  // The length is public.
  return secret.size() == given.size() && CRYPTO_memcmp(secret.data(), given.data(), secret.size()) == 0;
}

}  // namespace idx::server
