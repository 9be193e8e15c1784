#include "report.hpp"

#include <map>

#include "calls.hpp"
#include "handles.hpp"

namespace idx::c {
namespace {

using Figures = std::map<std::string, double>;

struct Report final : Object {
  static constexpr const char* kind = "report";

  std::vector<Figures> entries;
  std::string warnings;

  void add(std::int64_t step, Figures figures, const std::vector<std::string>& lines) {
    figures["step"] = static_cast<double>(step);
    entries.push_back(std::move(figures));
    for (const std::string& line : lines) warnings += "step " + std::to_string(step) + ": " + line + "\n";
  }
};

double real(auto count) { return static_cast<double>(count); }

Figures figures_of(const CommitReport& commit) {
  // Nothing else is known yet, and a zero would pass for a measurement.
  if (!commit.published) return {{"published", 0}};
  const CommitTimes& seconds = commit.seconds;
  Figures figures{{"published", 1},
                  {"sample_bytes", real(commit.sample_bytes)},
                  {"stored_bytes", real(commit.stored_bytes)},
                  {"files", real(commit.files)},
                  {"partitions", real(commit.partitions)},
                  {"aggregators", real(commit.aggregators)},
                  {"messages", real(commit.messages)},
                  {"message_bytes", real(commit.message_bytes)},
                  {"buffer_bytes", real(commit.buffer_bytes)},
                  {"storage_efficiency", commit.storage_efficiency},
                  {"seconds.plan", seconds.plan},
                  {"seconds.restructure", seconds.restructure},
                  {"seconds.exchange", seconds.exchange},
                  {"seconds.encode", seconds.encode},
                  {"seconds.write", seconds.write},
                  {"seconds.merge", seconds.merge},
                  {"seconds.publish", seconds.publish},
                  {"seconds.stage", seconds.stage},
                  {"seconds.blocked", seconds.blocked},
                  {"seconds.total", seconds.total}};
  for (const auto& [field, error] : commit.largest_errors) figures["largest_error." + field] = error;
  return figures;
}

double figure(const Figures& figures, const std::string& key) {
  if (const auto found = figures.find(key); found != figures.end()) return found->second;
  std::string keys;
  for (const auto& [known, value] : figures) keys += (keys.empty() ? "" : ", ") + known;
  throw Error(ErrorCode::not_found, "this report has no '" + key + "'; choose one of " + keys);
}

}  // namespace

void give_report(idx_report** handle, const std::vector<CommitReport>& commits) {
  if (handle == nullptr) return;
  const auto report = std::make_shared<Report>();
  for (const CommitReport& commit : commits) report->add(commit.step, figures_of(commit), commit.warnings);
  *handle = static_cast<idx_report*>(new_handle(report));
}

void give_report(idx_report** handle, std::int64_t step, const ReadReport& read) {
  if (handle == nullptr) return;
  const auto report = std::make_shared<Report>();
  report->add(step,
              {{"stored_bytes", real(read.stored_bytes)},
               {"filled_samples", real(read.filled_samples)},
               {"coarser_samples", real(read.coarser_samples)},
               {"damaged_samples", real(read.damaged_samples)}},
              read.warnings);
  *handle = static_cast<idx_report*>(new_handle(report));
}

}  // namespace idx::c

using namespace idx::c;

idx_status idx_report_count(const idx_report* report, int64_t* count) {
  return guarded([&] { give(count, std::ssize(find<Report>(report)->entries)); });
}

idx_status idx_report_value(const idx_report* report, int64_t index, const char* key, double* value) {
  return guarded(
      [&] { give(value, figure(at(find<Report>(report)->entries, index, "entry"), required(key, "the key"))); });
}

idx_status idx_report_warnings(const idx_report* report, const char** text) {
  return guarded([&] { give(text, find<Report>(report)->warnings.c_str()); });
}

idx_status idx_report_free(idx_report* report) {
  if (report == nullptr) return IDX_OK;
  return guarded([&] {
    find<Report>(report);
    end_handle(report);
  });
}
