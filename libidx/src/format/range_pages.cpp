#include "format/range_pages.hpp"

#include <algorithm>
#include <bit>

#include "core/bytes.hpp"
#include "core/checksum.hpp"

namespace idx {
namespace {

/// Appends one page, and returns the entry that stands for it in the page above.
PageEntry append_page(std::span<const PageEntry> entries, int digits, bool with_pages, RangesFile& file) {
  std::vector<PageEntry> numbered(entries.begin(), entries.end());
  for (PageEntry& entry : numbered) entry.node -= std::bit_floor(entry.node);
  const Bytes page = encode_entries(numbered, with_pages);
  PageEntry parent{
      .node = entries.front().node >> digits,
      .channels = entries.front().channels,
      .page = {.offset = file.bytes.size(), .size = page.size(), .checksum = checksum(page), .file = file.number}};
  for (const PageEntry& entry : entries) {
    for (std::size_t i = 0; i < parent.channels.size(); ++i) include(parent.channels[i], entry.channels[i]);
  }
  file.bytes.insert(file.bytes.end(), page.begin(), page.end());
  return parent;
}

}  // namespace

Bytes encode_entries(std::span<const PageEntry> entries, bool with_pages) {
  Bytes bytes;
  for (const PageEntry& entry : entries) {
    append(bytes, entry.node);
    for (const RegionRange& channel : entry.channels) {
      append(bytes, channel.range);
      append(bytes, static_cast<std::uint8_t>(channel.has_nan));
    }
    if (with_pages) append(bytes, entry.page);
  }
  return bytes;
}

std::vector<PageEntry> decode_entries(std::span<const std::byte> bytes, int channels, bool with_pages) {
  std::vector<PageEntry> entries;
  while (!bytes.empty()) {
    PageEntry entry{.node = take<std::uint64_t>(bytes), .channels = std::vector<RegionRange>(channels)};
    for (RegionRange& channel : entry.channels) {
      channel.range = take<Range>(bytes);
      channel.has_nan = take<std::uint8_t>(bytes) != 0;
    }
    if (with_pages) entry.page = take<PageLocation>(bytes);
    entries.push_back(std::move(entry));
  }
  return entries;
}

PageEntry append_pages(std::vector<PageEntry> entries, int depth, int top, const PyramidShape& shape,
                       RangesFile& file) {
  do {
    const int digits = std::min(depth - top, shape.page_digits);
    std::vector<PageEntry> parents;
    std::ranges::sort(entries, {}, &PageEntry::node);
    const auto deepest = std::ranges::lower_bound(entries, std::uint64_t{1} << depth, {}, &PageEntry::node);
    for (auto first = deepest; first != entries.end();) {
      const auto end = std::find_if(
          first, entries.end(), [&](const PageEntry& entry) { return entry.node >> digits != first->node >> digits; });
      parents.push_back(append_page({first, end}, digits, depth != shape.cell_depth, file));
      first = end;
    }
    entries.erase(deepest, entries.end());
    entries.insert(entries.end(), parents.begin(), parents.end());
    depth -= digits;
  } while (depth > top);
  return entries.at(0);
}

}  // namespace idx
