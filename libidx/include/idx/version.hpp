#pragma once

#include <string_view>

namespace idx {

/// The library's release, such as "0.1.0", as static text.
std::string_view version();

}  // namespace idx
