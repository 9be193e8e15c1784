// The log, on standard error. Clients choose some of its words, so control characters are escaped.
#pragma once

#include <string>

namespace idx::server {

void log_info(const std::string& line);
void log_warning(const std::string& line);

}  // namespace idx::server
