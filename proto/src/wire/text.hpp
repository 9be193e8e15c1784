#pragma once

#include <string>

namespace idx::wire {

/// `text`, with U+FFFD in place of whatever is not UTF-8. Paths and other writers' headers can hold any bytes, and
/// protobuf rejects a whole message for one bad string.
std::string as_utf8(const std::string& text);

}  // namespace idx::wire
