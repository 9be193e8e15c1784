#include "read/parallel/report.hpp"

#include "core/bytes.hpp"

namespace idx::reading {
namespace {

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

ReadReport combine_reports(Communicator& communicator, const ReadReport& own) {
  ReadReport total;
  for (const Bytes& bytes : communicator.all_gather(encode(own))) add_report(total, decode(bytes));
  return total;
}

}  // namespace idx::reading
