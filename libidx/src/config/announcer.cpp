#include "config/announcer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <system_error>

#include "config/option_table.hpp"
#include "storage/system_calls.hpp"

namespace idx {
namespace {

using Record = nlohmann::ordered_json;

constexpr int log_version = 1;
constexpr std::chrono::seconds patience_at_close{1};

Record record_of(const CommitTimes& seconds) {
  return {{"plan", seconds.plan},         {"restructure", seconds.restructure},
          {"exchange", seconds.exchange}, {"encode", seconds.encode},
          {"write", seconds.write},       {"merge", seconds.merge},
          {"publish", seconds.publish},   {"stage", seconds.stage},
          {"blocked", seconds.blocked},   {"total", seconds.total}};
}

/// Under `async`, the total also counts the wait for earlier steps, and the computation until the next collective call.
double working_seconds(const Options& options, const CommitTimes& seconds) {
  if (!options.async) return seconds.total;
  // The slowest ranks of the phases may differ, so their sum can be more than the total.
  return std::min(seconds.total, seconds.plan + seconds.restructure + seconds.exchange + seconds.encode +
                                     seconds.write + seconds.merge + seconds.publish);
}

std::string log_line(const std::string& dataset, const Options& options, const StepFacts& facts,
                     const CommitReport& report) {
  Record settings = Record::object();
  for (const auto& [key, value] : settings_of(options)) settings[key] = value;
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  const double working = working_seconds(options, report.seconds);
  const Record record{{"version", log_version},
                      {"time", now.count()},
                      {"dataset", dataset},
                      {"step", report.step},
                      {"grid", facts.size},
                      {"patch", facts.patch},
                      {"ranks", facts.ranks},
                      {"fields", facts.fields},
                      {"sample_bytes", report.sample_bytes},
                      {"stored_bytes", report.stored_bytes},
                      {"memory_limit", options.memory_limit},
                      {"buffer_bytes", report.buffer_bytes},
                      {"aggregators", report.aggregators},
                      {"files", report.files},
                      {"partitions", report.partitions},
                      {"messages", report.messages},
                      {"bits_per_block", facts.bits_per_block},
                      {"blocks_per_file", facts.blocks_per_file},
                      {"seconds", record_of(report.seconds)},
                      {"bytes_per_second", working > 0 ? static_cast<double>(report.sample_bytes) / working : 0},
                      {"options", settings}};
  // A path need not be UTF-8.
  return record.dump(-1, ' ', false, Record::error_handler_t::replace) + '\n';
}

/// In one write at the end, so that several writers can share a log.
void append_line(const std::string& path, const std::string& line) {
  const auto fail = [&](int number) {
    throw Error(ErrorCode::io, "cannot append to the log " + path + ": " + std::generic_category().message(number));
  };
  const int file = open_file(path, O_WRONLY | O_APPEND | O_CREAT);
  if (file < 0) fail(errno);
  const ssize_t written = write_without_signal(file, line);
  const int number = written < 0 ? errno : ENOSPC;
  if (::close(file) != 0 && errno != EINTR && written >= 0) fail(errno);
  if (written != std::ssize(line)) fail(number);
}

}  // namespace

// An absolute path holds wherever the program goes, and never looks like a flag.
Announcer::Announcer(const std::string& dataset) : dataset_(std::filesystem::absolute(dataset).string()) {}

void Announcer::announce(const Options& options, const StepFacts& facts, CommitReport& report) {
  for (std::string& failure : programs_.take_failures({})) report.warnings.push_back(std::move(failure));
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (...) {
      report.warnings.emplace_back(current_error().what());
    }
  };
  // The program may read the log.
  if (!options.log.empty()) attempt([&] { append_line(options.log, log_line(dataset_, options, facts, report)); });
  if (options.after_commit.empty()) return;
  const std::string step = std::to_string(report.step);
  attempt([&] {
    programs_.start({options.after_commit, dataset_, step},
                    "the program " + options.after_commit + " for step " + step);
  });
}

std::vector<std::string> Announcer::finish() { return programs_.take_failures(patience_at_close); }

}  // namespace idx
