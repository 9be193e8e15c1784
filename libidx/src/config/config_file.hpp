#pragma once

#include <string>

#include "idx/options.hpp"

namespace idx {

/// Sets the general keys of a configuration file, and then those of the table for `dataset`, which is a header's path.
/// `text` is the content of `file`, which is absolute. Throws, naming the line, for a fault in any table.
/// Its source file hides all other symbols.
[[gnu::visibility("default")]] void apply_config_file(Options& options, const std::string& file,
                                                      const std::string& text, const std::string& dataset);

}  // namespace idx
