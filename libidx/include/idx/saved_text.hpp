#pragma once

// For the files that people edit: headers, configuration files, connection files and the viewer's states.

#include <cstddef>
#include <string>
#include <string_view>

namespace idx {

/// Local. A file's text without a byte-order mark, and with "\n" for every kind of line end. Throws
/// ErrorCode::unsupported for UTF-16.
std::string saved_text(std::string_view bytes);

/// Local. For the end of a message about a fault at `offset` of `text`. Where that line has what word processors and
/// web pages put in, it is such as "; retype the no-break space there". Otherwise it is empty.
std::string retyping_advice(std::string_view text, std::size_t offset = 0);

}  // namespace idx
