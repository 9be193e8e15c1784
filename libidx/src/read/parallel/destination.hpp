#pragma once

#include <optional>

#include "core/laid_out.hpp"

namespace idx::reading {

/// The caller's array for one want.
class Destination {
 public:
  Destination(const Field& field, const Lattice& samples, const LaidOut<std::byte>& array);

  std::size_t sample_bytes() const { return sample_bytes_; }
  /// Where a read can put `part` without a buffer. Nothing if a sample's components lie apart, or x is not fastest.
  std::optional<Samples> place_of(const Lattice& part) const;

  /// Copies `values`, which are whole samples, to the places of `part`.
  void store(const Lattice& part, const ConstSamples& values) const;

 private:
  Lattice samples_;
  std::size_t sample_bytes_;
  LaidOut<std::byte> array_;
};

}  // namespace idx::reading
