#pragma once

// The range pyramid on disk.
//
// The first d digits of the template cut space into the 2^d nodes of depth d, each numbered by those digits of its
// Z address. The deepest nodes are the cells. A page lists, for one node, those of its descendants a few depths down
// that hold samples. An entry has a range for each channel and, above the cells, points to its own page.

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

struct PyramidShape {
  int cell_depth = 0;
  int page_digits = 9;

  /// Cells of 2^15 samples: 32^3 in a 3D grid.
  static PyramidShape of(const Template& bits) { return {.cell_depth = std::max(0, bits.finest_level() - 15)}; }

  /// The depth of the entries in the page of a node at `depth`. Only the root's page spans fewer digits.
  int entry_depth(int depth) const {
    return depth + (cell_depth == depth ? 0 : (cell_depth - depth - 1) % page_digits + 1);
  }
};

struct PageLocation {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
};

struct PageEntry {
  std::uint64_t node = 0;
  std::vector<RegionRange> channels{};
  PageLocation page{};
};

Bytes encode_entries(std::span<const PageEntry> entries, bool with_pages);
std::vector<PageEntry> decode_entries(std::span<const std::byte> bytes, int channels, bool with_pages);

/// Appends all pages over `cells`, which are in rising order, to `file`. Returns where the root's page is.
PageLocation append_pyramid(std::vector<PageEntry> cells, const PyramidShape& shape, Bytes& file);

}  // namespace idx
