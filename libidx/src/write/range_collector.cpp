#include "write/range_collector.hpp"

#include <algorithm>

#include "core/bytes.hpp"

namespace idx {

RangeCollector::RangeCollector(const Header& header, int field, const PyramidShape& shape)
    : header_(&header),
      field_(field),
      shape_(shape),
      totals_(channel_count(header.fields[field].field)),
      scratch_(totals_.size()) {}

std::span<RegionRange> RangeCollector::cell(std::uint64_t node) {
  const auto [entry, is_new] = cell_starts_.try_emplace(node, ranges_.size());
  if (is_new) ranges_.resize(ranges_.size() + totals_.size());
  return std::span(ranges_).subspan(entry->second, totals_.size());
}

void RangeCollector::add_cell_part(const Lattice& part, const ConstSamples& memory) {
  std::ranges::fill(scratch_, Scan{});
  scan_samples(header_->fields[field_].field, memory, part.count, scratch_);
  const auto ranges = cell(header_->bits.z_address(part.first) >> (header_->bits.finest_level() - shape_.cell_depth));
  for (std::size_t channel = 0; channel < totals_.size(); ++channel) {
    include(totals_[channel], scratch_[channel].totals);
    include(ranges[channel], scratch_[channel].bounds());
  }
}

void RangeCollector::add_block(const Lattice& block, const std::byte* bytes, const Box& domain) {
  const Lattice samples = intersect(block, domain);
  const ConstSamples memory =
      dense(bytes, block.count, header_->fields[field_].field.sample_bytes()).select(block, samples);
  const Index3& inside = samples.count;
  // Blocks, partitions and cells are aligned powers of two, so these samples lie within a cell or start where one does.
  Index3 per_cell = header_->bits.stride(shape_.cell_depth);
  for (int axis = 0; axis < 3; ++axis)
    per_cell[axis] = std::max<std::int64_t>(1, per_cell[axis] / samples.stride[axis]);
  for (Index3 at{}; at[2] < inside[2]; at[2] += per_cell[2]) {
    for (at[1] = 0; at[1] < inside[1]; at[1] += per_cell[1]) {
      for (at[0] = 0; at[0] < inside[0]; at[0] += per_cell[0]) {
        Lattice part = samples;
        for (int axis = 0; axis < 3; ++axis) {
          part.first[axis] += at[axis] * samples.stride[axis];
          part.count[axis] = std::min(per_cell[axis], inside[axis] - at[axis]);
        }
        add_cell_part(part, memory.from(at));
      }
    }
  }
}

Bytes RangeCollector::serialize() const {
  Bytes bytes = to_bytes(totals_);
  for (const auto& [node, start] : cell_starts_) {
    append(bytes, node);
    for (const RegionRange& range : std::span(ranges_).subspan(start, totals_.size())) append(bytes, range);
  }
  return bytes;
}

void RangeCollector::merge(std::span<const std::byte> serialized) {
  for (Totals& totals : totals_) include(totals, take<Totals>(serialized));
  while (!serialized.empty()) {
    for (RegionRange& range : cell(take<std::uint64_t>(serialized))) include(range, take<RegionRange>(serialized));
  }
}

std::vector<PageEntry> RangeCollector::cells() const {
  std::vector<PageEntry> cells;
  cells.reserve(cell_starts_.size());
  for (const auto& [node, start] : cell_starts_) {
    const auto ranges = std::span(ranges_).subspan(start, totals_.size());
    cells.push_back({.node = node, .channels = {ranges.begin(), ranges.end()}});
  }
  std::ranges::sort(cells, {}, &PageEntry::node);
  return cells;
}

}  // namespace idx
