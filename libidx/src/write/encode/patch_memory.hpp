#pragma once

#include <exception>
#include <memory>

#include "core/laid_out.hpp"
#include "idx/writer.hpp"
#include "write/plan/plan.hpp"

namespace idx {

/// Samples of one field: the caller's array or supplier, or part of a message.
class PatchMemory {
 public:
  /// The box counts cells of `cell_size` samples, all of which have the cell's value.
  PatchMemory(const Field& field, const Box& box, const LaidOut<const std::byte>& array, const Index3& cell_size);
  PatchMemory(const Field& field, const Box& box, Step::Supplier supplier);
  /// Samples that lie densely at `bytes`.
  PatchMemory(const Field& field, const Lattice& samples, const std::byte* bytes)
      : PatchMemory(field.sample_bytes(), samples, bytes) {}

  /// The first sample of each cell.
  const Lattice& samples() const { return samples_; }
  std::size_t bytes() const { return samples_.volume() * sample_bytes_; }

  /// Copies `part` of the samples densely to `out`, and returns their size.
  std::size_t pack(const Lattice& part, std::byte* out) const;
  /// Copies `part` of the samples to their places in the blocks of a tile, which start at `blocks`.
  void deposit(const Lattice& part, const Tile& tile, std::byte* blocks) const;

  /// Throws what the supplier threw. Copying does not, and gives zeros: the other ranks still wait for the samples.
  void check_supply() const;

 private:
  struct Supply {
    Step::Supplier supplier;
    std::exception_ptr failure{};
  };

  PatchMemory(std::size_t sample_bytes, const Lattice& samples, const std::byte* bytes);

  void pack_supplied(const Lattice& part, std::byte* out) const;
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
  std::shared_ptr<Supply> supply_;  ///< In place of the memory.
};

}  // namespace idx
