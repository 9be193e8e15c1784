#pragma once

// Samples from chunks of 4 x 4 x 4, libidx's or PIDX's.

#include <functional>
#include <optional>

#include "read/read_job.hpp"

namespace idx {

/// A stored chunk is an item for each component.
struct ChunkLayout {
  double rate = 0;  ///< 0 if an item is its 64 plain values.
  /// In PIDX's vectors, the items of a box of this many samples are all those of component 0, then all of
  /// component 1, and so on. Otherwise a chunk holds its own components.
  std::optional<Index3> component_box{};

  std::size_t item_bytes(const Field& field) const;
};

/// Fills a target whose samples are chunks, as opaque bytes.
using ReadChunks = std::function<void(ReadJob&, const Target&)>;

/// Fills the target, at the rate of the job's policy. Only the chunks that hold its samples are decoded.
void read_chunked(ReadJob& job, const Target& target, const Field& field, const ChunkLayout& layout,
                  const ReadChunks& read_chunks);

}  // namespace idx
