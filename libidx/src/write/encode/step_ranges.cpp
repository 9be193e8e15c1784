#include "write/encode/step_ranges.hpp"

#include <algorithm>
#include <iterator>

#include "core/bytes.hpp"
#include "format/layout.hpp"
#include "storage/files.hpp"

namespace idx {

StepRanges::StepRanges(const Header& header, const Job& job, const PyramidShape& shape, const Output& output)
    : header_(header), job_(job), output_(output), shape_(shape) {}

StepRanges::Collectors& StepRanges::collectors_of(std::int64_t partition) {
  const auto [entry, is_new] = partitions_.try_emplace(partition);
  if (is_new) {
    for (const int field : job_.fields) entry->second.try_emplace(field, header_, field, shape_);
  }
  return entry->second;
}

RangeCollector& StepRanges::collector(const Extent& extent, int field) {
  writers_[extent.partition->number()] = extent.ranges_writer;
  RangeCollector& ranges = collectors_of(extent.partition->number()).at(field);
  if (job_.sparse()) ranges.set_stored(&extent.blocks_of(field));
  return ranges;
}

void StepRanges::gather_in_partitions(Communicator& communicator) {
  exchange_mail(
      communicator,
      [&](Mail& mail) {
        for (const auto& [partition, writer] : writers_) {
          if (writer == communicator.rank()) continue;
          append(mail[writer], partition);
          for (const auto& [field, ranges] : partitions_.at(partition)) append_list(mail[writer], ranges.serialize());
          partitions_.erase(partition);
        }
      },
      [&](std::span<const std::byte>& bytes) {
        for (auto& [field, ranges] : collectors_of(take<std::int64_t>(bytes))) ranges.merge(take_list(bytes));
      });
}

void StepRanges::write(const RangesFile& file) {
  write_new_file(*output_.storage, output_.path_of(ranges_name(file.number)), file.bytes, output_.sync);
  stored_bytes_ += file.bytes.size();
}

void StepRanges::store_partition(std::int64_t partition, const Collectors& collectors, Bytes& for_rank_zero) {
  RangesFile file{.number = static_cast<std::uint64_t>(partition) + 1};
  const bool has_pages = top_depth() < shape_.cell_depth;
  for (const auto& [field, ranges] : collectors) {
    std::vector<PageEntry> entries = ranges.cells();
    // A partial step need not have a field in every partition.
    if (entries.empty()) continue;
    if (has_pages) entries = {append_pages(std::move(entries), shape_.cell_depth, top_depth(), shape_, file)};
    append(for_rank_zero, field);
    append_list(for_rank_zero, ranges.totals());
    append_list(for_rank_zero, encode_entries(entries, has_pages));
  }
  if (has_pages) write(file);
}

std::vector<FieldRecord> StepRanges::store_top(std::map<int, Top>& tops) {
  RangesFile file;
  std::vector<FieldRecord> records;
  for (auto& [field, top] : tops) {
    const std::vector<Coverage> all{{header_.box, header_.bits.finest_level()}};
    records.push_back({.index = field,
                       .field = header_.fields[field].field,
                       .stored = job_.sparse() ? job_.stored.at(field) : all,
                       .partial = job_.partial,
                       .reduced = job_.sparse() && std::ranges::binary_search(job_.reduced, field),
                       .channels = top.totals,
                       .pyramid = append_pages(std::move(top.entries), top_depth(), 0, shape_, file).page});
  }
  write(file);
  return records;
}

std::vector<FieldRecord> StepRanges::store(Communicator& communicator) {
  gather_in_partitions(communicator);
  std::map<int, Top> tops;
  exchange_mail(
      communicator,
      [&](Mail& mail) {
        for (const auto& [partition, collectors] : std::exchange(partitions_, {}))
          store_partition(partition, collectors, mail[0]);
      },
      [&](std::span<const std::byte>& bytes) {
        Top& top = tops[take<int>(bytes)];
        const auto totals = take_all<Totals>(take_list(bytes));
        top.totals.resize(totals.size());
        for (std::size_t i = 0; i < totals.size(); ++i) include(top.totals[i], totals[i]);
        std::ranges::move(
            decode_entries(take_list(bytes), static_cast<int>(totals.size()), top_depth() < shape_.cell_depth),
            std::back_inserter(top.entries));
      });
  std::vector<FieldRecord> records;
  all_or_none(communicator, [&] {
    if (communicator.rank() == 0) records = store_top(tops);
  });
  return records;
}

}  // namespace idx
