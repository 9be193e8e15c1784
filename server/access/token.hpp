#pragma once

#include <string>
#include <string_view>

namespace idx::server {

/// 256 random bits, in hexadecimal.
std::string new_token();

/// Takes a time that does not depend on where the two differ.
bool same_secret(std::string_view secret, std::string_view given);

}  // namespace idx::server
