#pragma once

#include <span>

#include "core/laid_out.hpp"

namespace idx::reading {

/// The caller's array for one want.
class Destination {
 public:
  Destination(const Field& field, const Lattice& samples, const LaidOut<std::byte>& array);

  std::size_t sample_bytes() const { return sample_bytes_; }
  /// The array if it is laid out as Dataset::read fills one, and otherwise nothing.
  std::span<std::byte> plain_bytes() const { return plain_bytes_; }

  /// Copies `values`, which are whole samples, to the places of `part`.
  void store(const Lattice& part, const ConstSamples& values) const;

 private:
  Lattice samples_;
  std::size_t sample_bytes_;
  LaidOut<std::byte> array_;
  std::span<std::byte> plain_bytes_;
};

}  // namespace idx::reading
