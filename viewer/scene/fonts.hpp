#pragma once

#include <string>

namespace idx::viewer {

/// The installed font that best covers the letters of `text`. Empty if they are all Latin-1, or no font is found.
std::string font_file_for(const std::string& text, bool bold);

}  // namespace idx::viewer
