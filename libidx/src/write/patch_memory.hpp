#pragma once

#include <span>

#include "core/strided.hpp"
#include "idx/writer.hpp"
#include "write/plan.hpp"

namespace idx {

/// Samples of one field in memory: the caller's array, or part of a message.
class PatchMemory {
 public:
  /// Throws if the bytes are not what the box and the layout call for. The box counts cells of `cell_size` samples,
  /// all of which have the cell's value.
  PatchMemory(const Field& field, const Box& box, std::span<const std::byte> bytes, const MemoryLayout& layout,
              const Index3& cell_size = {1, 1, 1});
  /// Samples that lie densely at `bytes`.
  PatchMemory(const Field& field, const Lattice& samples, const std::byte* bytes)
      : PatchMemory(field.sample_bytes(), samples, bytes) {}

  /// Copies `part` of the samples densely to `out`, and returns their size.
  std::size_t pack(const Lattice& part, std::byte* out) const;
  /// Copies `part` of the samples to their places in the blocks of a tile, which start at `blocks`.
  void deposit(const Lattice& part, const Tile& tile, std::byte* blocks) const;

 private:
  PatchMemory(std::size_t sample_bytes, const Lattice& samples, const std::byte* bytes);

  /// Whether neighbours in `part` lie in one cell.
  bool repeats(const Lattice& part) const;
  void pack_repeating(const Lattice& part, std::byte* out) const;
  /// Whole samples are one run of bytes. Separate components are a run each.
  int runs() const { return static_cast<int>(sample_bytes_ / run_bytes_); }
  ConstSamples run(int index, const Lattice& part) const;

  Lattice samples_;
  ConstSamples memory_;
  std::size_t sample_bytes_;
  std::size_t run_bytes_;
  std::int64_t run_step_ = 0;
};

}  // namespace idx
