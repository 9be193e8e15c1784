#include "log.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "command/output.hpp"

namespace idx::server {
namespace {

void log(spdlog::level::level_enum level, const std::string& line) {
  static const auto logger = spdlog::stderr_logger_mt("idx-server");
  const std::string text = command::printable(line);
  logger->log(level, spdlog::string_view_t(text));
}

}  // namespace

void log_info(const std::string& line) { log(spdlog::level::info, line); }

void log_warning(const std::string& line) { log(spdlog::level::warn, line); }

}  // namespace idx::server
