#include "read/parallel/report.hpp"

#include <algorithm>
#include <string_view>

#include "core/bytes.hpp"

namespace idx::reading {
namespace {

/// A warning says what happened, and after a comma gives an example of where.
std::string_view kind_of(std::string_view warning) { return warning.substr(0, warning.find(',')); }

Bytes encode(const ReadReport& report) {
  Bytes bytes;
  append(bytes, report.generation);
  append(bytes, report.filled_samples);
  append(bytes, report.coarser_samples);
  append(bytes, report.damaged_samples);
  append(bytes, report.stored_bytes);
  for (const std::string& warning : report.warnings) {
    append(bytes, warning.size());
    for (const char letter : warning) append(bytes, letter);
  }
  return bytes;
}

ReadReport decode(std::span<const std::byte> bytes) {
  ReadReport report{.generation = take<Generation>(bytes),
                    .filled_samples = take<std::int64_t>(bytes),
                    .coarser_samples = take<std::int64_t>(bytes),
                    .damaged_samples = take<std::int64_t>(bytes),
                    .stored_bytes = take<std::uint64_t>(bytes)};
  while (!bytes.empty()) {
    const auto size = take<std::size_t>(bytes);
    report.warnings.push_back(to_text(bytes.first(size)));
    bytes = bytes.subspan(size);
  }
  return report;
}

}  // namespace

void add_report(ReadReport& total, const ReadReport& part) {
  if (total.generation == 0) total.generation = part.generation;
  if (part.generation != 0 && part.generation != total.generation)
    throw Error(ErrorCode::stale, "the step was replaced while the ranks were reading it; read it again");
  total.filled_samples += part.filled_samples;
  total.coarser_samples += part.coarser_samples;
  total.damaged_samples += part.damaged_samples;
  total.stored_bytes += part.stored_bytes;
  for (const std::string& warning : part.warnings) {
    if (std::ranges::count(total.warnings, kind_of(warning), kind_of) == 0) total.warnings.push_back(warning);
  }
}

ReadReport combine_reports(Communicator& communicator, const ReadReport& own) {
  ReadReport total;
  for (const Bytes& bytes : communicator.all_gather(encode(own))) add_report(total, decode(bytes));
  return total;
}

}  // namespace idx::reading
