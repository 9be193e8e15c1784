#pragma once

#include "core/laid_out.hpp"

namespace idx::reading {

/// The caller's array for one want.
class Destination {
 public:
  Destination(const Field& field, const Lattice& samples, const LaidOut<std::byte>& array);

  const Lattice& samples() const { return samples_; }
  std::size_t sample_bytes() const { return sample_bytes_; }
  /// Whether a read can scatter straight into it: a sample's components lie together, and x runs fastest.
  bool takes_reads() const;
  /// Only if it takes reads.
  Samples place_of(const Lattice& part) const { return array_.memory.select(samples_, part); }

  /// Copies `values`, which are whole samples, to the places of `part`.
  void store(const Lattice& part, const ConstSamples& values) const;

 private:
  Lattice samples_;
  std::size_t sample_bytes_;
  LaidOut<std::byte> array_;
};

}  // namespace idx::reading
