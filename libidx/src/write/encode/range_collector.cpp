#include "write/encode/range_collector.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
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

void RangeCollector::add_cell_part(const Lattice& part, const ConstSamples& memory, int depth, std::int64_t weight) {
  std::ranges::fill(scratch_, Scan{});
  scan_samples(header_->fields[field_].field, memory, part.count, scratch_);
  const Template& bits = header_->bits;
  const auto ranges = cell(std::uint64_t{1} << depth | bits.z_address(part.first) >> (bits.finest_level() - depth));
  for (std::size_t channel = 0; channel < totals_.size(); ++channel) {
    const Totals& found = scratch_[channel].totals;
    include(totals_[channel],
            {found.range, found.sum * static_cast<double>(weight), found.nans * weight, found.infinities * weight});
    include(ranges[channel], scratch_[channel].bounds());
  }
}

void RangeCollector::add_zone(const Lattice& block, const ConstSamples& memory, const Zone& zone) {
  const Lattice samples = intersect(block, zone.box);
  if (samples.empty()) return;
  const int depth = stored_ != nullptr ? shape_.cell_depth_in(zone.depth, zone.level) : shape_.cell_depth;
  const Index3 cell_size = header_->bits.stride(depth);
  const Index3 covered = header_->bits.stride(zone.level);
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t stride = samples.stride[axis];
    const std::int64_t last = samples.bounds().hi[axis] - 1;
    const std::int64_t last_width = std::min(covered[axis], zone.box.hi[axis] - last);
    const std::int64_t end = last_width < covered[axis] ? last : last + 1;
    runs_[axis].clear();
    for (std::int64_t at = samples.first[axis]; at < end; at += runs_[axis].back().count * stride)
      runs_[axis].push_back(
          {at, divide_up(std::min(end, round_up(at + 1, cell_size[axis])) - at, stride), covered[axis]});
    if (end == last) runs_[axis].push_back({last, 1, last_width});
  }
  for (const Run& z : runs_[2]) {
    for (const Run& y : runs_[1]) {
      for (const Run& x : runs_[0]) {
        const Lattice part{{x.first, y.first, z.first}, samples.stride, {x.count, y.count, z.count}};
        add_cell_part(part, memory.select(block, part), depth, x.width * y.width * z.width);
      }
    }
  }
}

void RangeCollector::add_block(const Lattice& block, const std::byte* bytes, const Box& domain) {
  add_block(block, dense(bytes, block.count, header_->fields[field_].field.sample_bytes()), domain);
}

void RangeCollector::add_block(const Lattice& block, const ConstSamples& memory, const Box& domain) {
  if (stored_ == nullptr) return add_zone(block, memory, {domain, 0, header_->bits.finest_level()});
  stored_->for_each_zone(intersect(block.bounds(), domain), [&](const Zone& zone) {
    if (intersect(block, zone.box).empty()) return;
    for (const Box& given : stored_->given_in(zone.box)) add_zone(block, memory, {given, zone.depth, zone.level});
  });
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
  return cells;
}

}  // namespace idx
