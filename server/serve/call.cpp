#include "serve/call.hpp"

#include <utility>

#include "log.hpp"
#include "wire/messages.hpp"
#include "work/results.hpp"

namespace idx::server {
namespace {

/// Such as "1-4,7".
std::string ranks_text(const std::set<int>& ranks) {
  std::string text;
  for (const int rank : ranks) {
    if (!ranks.contains(rank - 1)) {
      text += (text.empty() ? "" : ",") + std::to_string(rank);
    } else if (!ranks.contains(rank + 1)) {
      text += "-" + std::to_string(rank);
    }
  }
  return text;
}

}  // namespace

Call::Call(Shared& shared, std::string client, std::function<bool()> abandoned, bool is_passive)
    : shared_(shared),
      client_(std::move(client)),
      abandoned_(std::move(abandoned)),
      is_passive_(is_passive),
      flow_(shared.dispatcher, client_) {}

void Call::begin(const std::string& kind, const std::string& dataset, const std::string& detail) {
  constexpr std::size_t most_bytes = 300;
  record_ = Record{kind};
  if (!dataset.empty()) record_->request += " " + dataset.substr(0, most_bytes);
  if (!detail.empty()) record_->request += " (" + detail.substr(0, most_bytes) + ")";
  if (!is_passive_) shared_.clients.note_activity();
}

void Call::end(const std::optional<Error>& failure) {
  if (!record_) return;
  const Record record = *std::exchange(record_, std::nullopt);
  const auto time = std::chrono::round<std::chrono::milliseconds>(std::chrono::steady_clock::now() - record.start);
  std::string line = client_ + " " + record.request + ": " + std::to_string(record.bytes) + " bytes, " +
                     std::to_string(time.count()) + " ms, " + std::to_string(record.tasks) +
                     (record.tasks == 1 ? " task" : " tasks");
  if (!record.ranks.empty()) line += (record.ranks.size() == 1 ? " on rank " : " on ranks ") + ranks_text(record.ranks);
  if (!failure) return log_info(line);
  line += "; " + std::string(failure->what()).substr(0, 2000);
  return failure->code() == ErrorCode::cancelled ? log_info(line) : log_warning(line);
}

void Call::note_sent(std::uint64_t bytes) {
  shared_.sent_bytes += bytes;
  if (record_) record_->bytes += bytes;
  if (!is_passive_) shared_.clients.note_activity();
}

std::optional<work::Result> Call::next_result() {
  samples_ = {};
  const ResultBytes bytes = flow_.next(abandoned_);
  if (!bytes) return std::nullopt;
  if (!is_passive_) shared_.clients.note_activity();
  UnpackedResult result = unpack_result(*bytes);
  if (!result.samples.empty()) samples_ = {bytes, result.samples};
  if (record_) {
    ++record_->tasks;
    record_->ranks.insert(result.message.rank());
  }
  return std::move(result.message);
}

std::optional<work::Result> Call::next() {
  std::optional<work::Result> result = next_result();
  if (result && result->has_error()) throw wire::from_wire(result->error());
  return result;
}

work::Result Call::ask(const work::Request& request, Lane lane) {
  start(asking(request, lane));
  return next().value();
}

Job asking(const work::Request& request, Lane lane) {
  Task task{.request = request.SerializeAsString(), .lane = lane, .fresh = true};
  // One worker keeps the dataset open, with its steps' records and ranges.
  if (lane == Lane::prompt) task.affinity = std::hash<std::string>{}(request.dataset());
  return {1, [only = std::move(task)](std::int64_t) { return only; }};
}

std::string field_and_step(const std::string& field, std::int64_t step) {
  return (field.empty() ? "" : field + ", ") + "step " + std::to_string(step);
}

}  // namespace idx::server
