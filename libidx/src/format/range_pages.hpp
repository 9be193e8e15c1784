#pragma once

// The range pyramid on disk.
//
// The first d digits of the template cut space into the 2^d nodes of depth d, each numbered by those digits of its
// Z address. The deepest nodes are the cells. A page lists, for one node, those of its descendants a few depths down
// that hold samples. An entry has a range for each channel and, above the cells, points to its own page. Where only
// coarse levels are stored, an entry above the cells' depth has no page, and is a cell itself.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "idx/communicator.hpp"
#include "idx/template.hpp"
#include "idx/view.hpp"

namespace idx {

/// A field's components, followed, for a vector, by its magnitude.
inline int channel_count(const Field& field) { return field.components + (field.components > 1 ? 1 : 0); }
inline int channel_of(const Field& field, int component) {
  return component == value_or_magnitude ? channel_count(field) - 1 : component;
}

inline void include(RegionRange& whole, const RegionRange& part) {
  whole.range.include(part.range);
  whole.has_nan = whole.has_nan || part.has_nan;
}

/// In a page above the cells.
inline std::int64_t most_entry_bytes(const Field& field) { return 8 + 17 * channel_count(field) + 32; }

struct PyramidShape {
  int cell_depth = 0;
  int page_digits = 9;
  /// Pages start anew at this depth, since each partition stores its own. It is at most the cells' depth.
  int partition_depth = 0;
  /// A cell holds at most 2^this stored samples, if it can. Only writers know it.
  int sample_digits = 0;

  /// The depth of the cells within a node at `depth`, all of which is stored up to `level`.
  int cell_depth_in(int depth, int level) const {
    const int least = std::min(cell_depth, std::max({depth, level - sample_digits, partition_depth + 1}));
    return least + (cell_depth - least) % page_digits;
  }

  /// The depth of the entries in the page of a node at `depth`. The top pages of the step and of a partition may
  /// span fewer digits.
  int entry_depth(int depth) const {
    const int bottom = depth < partition_depth ? partition_depth : cell_depth;
    return depth + (bottom == depth ? 0 : (bottom - depth - 1) % page_digits + 1);
  }
};

struct PageLocation {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
  std::uint64_t file = 0;  ///< 0 for the step's file of ranges, and p + 1 for that of partition p.
};

struct PageEntry {
  std::uint64_t node = 0;
  std::vector<RegionRange> channels{};
  PageLocation page{};
};

Bytes encode_entries(std::span<const PageEntry> entries, bool with_pages);
std::vector<PageEntry> decode_entries(std::span<const std::byte> bytes, int channels, bool with_pages);

/// The pages of one file of ranges.
struct RangesFile {
  std::uint64_t number = 0;  ///< As in PageLocation.
  Bytes bytes{};
};

/// Appends pages over `entries`, which lie at `depth` or at the depths of pages above it, and pages over those, until
/// one page stands for their common ancestor at depth `top`. Returns that one's entry. In both, a node is 2^depth plus
/// its number.
PageEntry append_pages(std::vector<PageEntry> entries, int depth, int top, const PyramidShape& shape, RangesFile& file);

}  // namespace idx
